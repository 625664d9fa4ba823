//! The Landlock rules that keep an engine to its own files.

use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

use super::Located;
use crate::payload::places;

/// Older kernels enforce the part of it that they know.
const RULES: ABI = ABI::V6;

/// Landlock itself hides what /proc tells of other processes' memory and environment.
const READABLE: [&str; 7] = [
    "/proc",
    "/sys/devices/system",
    "/sys/fs/cgroup",
    "/dev/urandom",
    "/dev/random",
    "/etc/localtime",
    "/usr/share/zoneinfo",
];
const HOST_LIBRARIES: [&str; 7] =
    ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/nix/store"];
const HOST_FONTS: [&str; 5] =
    ["/etc/fonts", "/usr/share/fontconfig", "/usr/share/fonts", "/usr/local/share/fonts", "/var/cache/fontconfig"];

pub fn landlock_available() -> bool {
    let ruleset = Ruleset::default().handle_access(AccessFs::ReadFile).and_then(Ruleset::create);
    ruleset.is_ok_and(|ruleset| Option::<OwnedFd>::from(ruleset).is_some())
}

/// The ruleset for the child to enter, or `None` where it is not confined.
pub(super) fn ruleset(located: &Located, scratch: &Path) -> Result<Option<OwnedFd>, RulesetError> {
    let support = &located.support;
    if !support.confined {
        return Ok(None);
    }
    let mut readable: Vec<_> = READABLE.iter().map(Into::into).chain([located.program.clone()]).collect();
    for (carried, hosts) in [(&support.runtime, &HOST_LIBRARIES[..]), (&support.fonts, &HOST_FONTS[..])] {
        match carried {
            Some(folder) => readable.push(folder.clone()),
            None => readable.extend(hosts.iter().map(Into::into)),
        }
    }
    readable.extend(places::setting("TZDIR"));
    let ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(RULES))?
        .scope(Scope::from_all(RULES))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(RULES)))?
        .add_rules(path_beneath_rules(
            [scratch, Path::new("/dev/null")],
            AccessFs::from_all(RULES) & !AccessFs::Execute,
        ))?;
    Ok(ruleset.into())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::locate::Support;
    use super::super::{Launch, Origin, Process};
    use super::*;
    use crate::config::EngineKind;

    #[tokio::test]
    async fn a_confined_program_reads_and_writes_only_its_scratch_folder() {
        if !landlock_available() {
            return eprintln!("this kernel has no Landlock");
        }
        let outside = tempfile::tempdir().unwrap();
        std::fs::write(outside.path().join("secret"), "leaked\n").unwrap();
        let script = r#"read line <"$0/secret" && echo $line; echo >"$0/new" && echo escaped; echo >own && echo kept"#;
        for confined in [true, false] {
            let support = Arc::new(Support { confined, ..Support::default() });
            let shell = Located { kind: EngineKind::Servo, program: "/bin/sh".into(), origin: Origin::Built, support };
            let mut launch = Launch::new().unwrap();
            launch.args(["-c", script]).arg(outside.path());
            let process = Process::spawn(&shell, launch).unwrap();
            let output = process.exited().await.output;
            assert_eq!(["leaked", "escaped", "kept"].map(|word| output.contains(word)), [!confined, !confined, true]);
        }
    }
}
