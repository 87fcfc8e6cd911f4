//! How much memory this process may use, on Linux.

use std::path::{Path, PathBuf};

/// The lowest of the machine's memory and the limits of this process's cgroup and its ancestors.
pub fn memory_limit() -> Option<u64> {
    lowest_limit(&|path| Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned()))
}

fn lowest_limit(read: &dyn Fn(&Path) -> Option<String>) -> Option<u64> {
    // A cgroup without a limit has `max` in its file, which is no number.
    let first_number = |path: &Path| read(path)?.split_whitespace().find_map(|word| word.parse::<u64>().ok());
    let [cgroups, mounts] =
        ["/proc/self/cgroup", "/proc/self/mountinfo"].map(|path| read(path.as_ref()).unwrap_or_default());
    let files = mounts.lines().filter_map(|mount| limit_files(mount, &cgroups)).flatten();
    let machine = first_number("/proc/meminfo".as_ref()).map(|kibibytes| kibibytes << 10);
    files.filter_map(|file| first_number(&file)).chain(machine).min()
}

/// If `mount` is a cgroup hierarchy that controls memory, the limit files of our cgroup and its ancestors there.
///
/// The formats are those of proc_pid_mountinfo(5) and cgroups(7).
fn limit_files(mount: &str, cgroups: &str) -> Option<Vec<PathBuf>> {
    let has = |list: &str, item| list.split(',').any(|listed| listed == item);
    let (place, file_system) = mount.split_once(" - ")?;
    let (controller, file_name) = match Vec::from_iter(file_system.split(' '))[..] {
        // Version 2 has one hierarchy, whose list of controllers is empty.
        ["cgroup2", ..] => ("", "memory.max"),
        ["cgroup", _, options] if has(options, "memory") => ("memory", "memory.limit_in_bytes"),
        _ => return None,
    };
    let mut memberships = cgroups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let (_, own_cgroup) = memberships.find(|(controllers, _)| has(controllers, controller))?;
    // A container is often given only its own part of the hierarchy.
    let mut paths = place.split(' ').skip(3).map(unescape);
    let (mounted_part, mount_point) = (paths.next()?, paths.next()?);
    let below_mount = Path::new(own_cgroup).strip_prefix(mounted_part).ok()?;
    Some(below_mount.ancestors().map(|cgroup| mount_point.join(cgroup).join(file_name)).collect())
}

/// Mount tables write spaces and backslashes in octal. The names of systemd's units often have backslashes.
fn unescape(path: &str) -> PathBuf {
    path.replace(r"\040", " ").replace(r"\134", r"\").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const V2: &str = "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

    /// On a machine with 1,024,000 bytes. The paths of `limits` are below `/sys/fs/cgroup`.
    fn limit(cgroups: &str, mounts: &str, limits: &[(&str, &str)]) -> Option<u64> {
        let proc =
            [("/proc/self/cgroup", cgroups), ("/proc/self/mountinfo", mounts), ("/proc/meminfo", "MemTotal: 1000 kB")];
        lowest_limit(&|path| {
            let file = proc.iter().chain(limits).find(|(name, _)| Path::new("/sys/fs/cgroup").join(name) == path)?;
            Some(format!("{}\n", file.1))
        })
    }

    #[test]
    fn the_lowest_limit_of_the_cgroup_and_its_ancestors_counts() {
        let with = |parent, own| {
            let limits = [("a/memory.max", parent), ("a/b/memory.max", own), ("other/memory.max", "1")];
            limit("0::/a/b", V2, &limits)
        };
        assert_eq!([with("max", "500"), with("300", "500"), with("max", "max")], [500, 300, 1_024_000].map(Some));
        assert_eq!(limit("0::/", V2, &[("memory.max", "700")]), Some(700));
    }

    #[test]
    fn version_one_has_a_hierarchy_for_memory() {
        let mounts = "31 24 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n\
                      32 24 0:28 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory";
        let limits =
            [("memory/memory.limit_in_bytes", "9223372036854771712"), ("memory/job/memory.limit_in_bytes", "400")];
        assert_eq!(limit("5:cpu:/other\n4:memory:/job/step\n0::/", mounts, &limits), Some(400));
    }

    #[test]
    fn a_container_may_see_only_its_own_part() {
        let mounts = r"32 24 0:28 /pod\134x2d1 /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory";
        assert_eq!(limit(r"4:memory:/pod\x2d1", mounts, &[("memory/memory.limit_in_bytes", "600")]), Some(600));
    }
}
