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
