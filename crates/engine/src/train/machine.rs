//! The memory and the disk space that the machine gives this process.

use std::path::Path;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// The machine's memory, or the limit of the process's container or shell if that is lower. It does
/// not depend on what other programs use at the moment, so that a training run can be repeated.
pub(crate) fn memory_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let container = sysinfo::get_current_pid().ok().and_then(|pid| {
        let (own, nothing) = (ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing());
        system.refresh_processes_specifics(own, false, nothing);
        Some(system.process(pid)?.cgroup_limits()?.total_memory)
    });
    let limits = [Some(system.total_memory()), container, shell_limit()];
    limits.into_iter().flatten().filter(|&bytes| bytes > 0).min()
}

/// The limit of `ulimit -d` or `ulimit -v`. Mapped files and threads take about half of the latter.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn shell_limit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    let address_space = getrlimit(Resource::As).current.map(|bytes| bytes / 2);
    address_space.into_iter().chain(getrlimit(Resource::Data).current).min()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn shell_limit() -> Option<u64> {
    None
}

/// The free space of the file system that has `directory`.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(crate) fn free_disk_bytes(directory: &Path) -> Option<u64> {
    rustix::fs::statvfs(directory).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(crate) fn free_disk_bytes(_: &Path) -> Option<u64> {
    None
}
