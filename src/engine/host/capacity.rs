//! How much of the machine this process may use.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use nix::unistd::{SysconfVar, sysconf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub cpus: usize,
    /// In bytes.
    pub memory: u64,
}

/// The CPUs and memory of this host, or less where a container limits them.
pub fn capacity() -> Capacity {
    static CAPACITY: OnceLock<Capacity> = OnceLock::new();
    *CAPACITY.get_or_init(|| {
        let installed = system_value(SysconfVar::_PHYS_PAGES).map_or(u64::MAX, |pages| pages * page_size());
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        Capacity {
            // This already follows the affinity mask and the cgroup's quota.
            cpus: std::thread::available_parallelism().map_or(1, usize::from),
            memory: memory_limit(Path::new("/sys/fs/cgroup"), &groups).map_or(installed, |limit| limit.min(installed)),
        }
    })
}

pub(super) fn page_size() -> u64 {
    system_value(SysconfVar::PAGE_SIZE).unwrap_or(4096)
}

fn system_value(name: SysconfVar) -> Option<u64> {
    sysconf(name).ok()??.try_into().ok()
}

/// The lowest limit on this process's cgroup or one above it. A container may see its own group as the root.
fn memory_limit(mount: &Path, groups: &str) -> Option<u64> {
    let hierarchies = groups.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
        [_, "", group] => Some((mount.to_owned(), group, "memory.max")),
        [_, "memory", group] => Some((mount.join("memory"), group, "memory.limit_in_bytes")),
        _ => None,
    });
    let files = hierarchies.flat_map(|(root, group, file)| {
        Path::new(group.trim_start_matches('/')).ancestors().map(move |group| root.join(group).join(file))
    });
    files.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_above_the_group_counts_in_either_cgroup_version() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("pod/app/memory.max", "max\n"),
            ("pod/memory.max", "500\n"),
            ("memory.max", "900\n"),
            ("memory/memory.limit_in_bytes", "300\n"),
        ] {
            let file = mount.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        assert_eq!(memory_limit(mount.path(), "0::/pod/app\n"), Some(500));
        assert_eq!(memory_limit(mount.path(), "0::/\n"), Some(900));
        assert_eq!(memory_limit(mount.path(), "4:memory:/docker/unseen\n3:cpu:/\n"), Some(300));
        assert_eq!(memory_limit(mount.path(), ""), None);
    }
}
