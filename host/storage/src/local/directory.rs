//! Whether a directory is fit to hold a store.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use super::{database, io_failure, refusal};
use crate::Result;

const PRIVATE: u32 = 0o700;
/// What systems put in a directory that its user thinks of as empty.
const LITTER: [&str; 2] = ["lost+found", ".DS_Store"];

/// Checks that `root` is a store or can become one, creating it if need be. It stays locked while the file is open.
pub(super) fn claim(root: &Path) -> Result<File> {
    let failure = |error| io_failure(root, error);
    if root.exists() && !root.is_dir() {
        return Err(refusal(root, "it is a file, and a store is a directory"));
    }
    DirBuilder::new().recursive(true).mode(PRIVATE).create(root).map_err(failure)?;
    let directory = File::open(root).map_err(failure)?;
    if let Some(kind) = network_file_system(&directory).map_err(failure)? {
        let why = "where locks cannot be trusted; use a local disk, or azure://NAME to share a pool among machines";
        return Err(refusal(root, format!("it is on a network file system ({kind}), {why}")));
    }
    directory.lock().map_err(failure)?;
    if !root.join(database::FILE).try_exists().map_err(failure)? {
        if let Some(name) = any_content(root).map_err(failure)? {
            return Err(refusal(
                root,
                format!("it holds other things, such as {name:?}; name a new or empty directory"),
            ));
        }
        adopt(root, &directory).map_err(failure)?;
    }
    Ok(directory)
}

fn any_content(root: &Path) -> io::Result<Option<String>> {
    for entry in fs::read_dir(root)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !LITTER.contains(&name.as_str()) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// Makes an empty directory private, and its own name durable.
fn adopt(root: &Path, directory: &File) -> io::Result<()> {
    // A mounted volume may belong to someone else, who has then chosen who can use it.
    let unless_foreign =
        |error: io::Error| if error.kind() == io::ErrorKind::PermissionDenied { Ok(()) } else { Err(error) };
    directory.set_permissions(Permissions::from_mode(PRIVATE)).or_else(unless_foreign)?;
    File::open(root.join("..")).and_then(|parent| parent.sync_all()).or_else(unless_foreign)
}

#[cfg(target_os = "linux")]
fn network_file_system(directory: &File) -> io::Result<Option<&'static str>> {
    Ok(network_kind(rustix::fs::fstatfs(directory)?.f_type as u32))
}

/// Names the file system with this `statfs` magic number, if it is a networked one.
#[cfg(target_os = "linux")]
fn network_kind(magic: u32) -> Option<&'static str> {
    match magic {
        0x6969 => Some("NFS"),
        0x517B | 0xFF53_4D42 | 0xFE53_4D42 => Some("SMB"),
        0x5346_414F | 0x6B41_4653 => Some("AFS"),
        0x00C3_6400 => Some("Ceph"),
        0x7375_7245 => Some("Coda"),
        0x0BD0_0BD0 => Some("Lustre"),
        0x4750_4653 => Some("GPFS"),
        _ => None,
    }
}

#[cfg(not(target_os = "linux"))]
fn network_file_system(directory: &File) -> io::Result<Option<&'static str>> {
    const MNT_LOCAL: u64 = 0x1000;
    Ok((u64::from(rustix::fs::fstatfs(directory)?.f_flags) & MNT_LOCAL == 0).then_some("a remote mount"))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn network_file_systems_are_told_from_local_ones() {
        assert_eq!(network_kind(rustix::fs::NFS_SUPER_MAGIC as u32), Some("NFS"));
        assert_eq!(network_file_system(&tempfile::tempfile().unwrap()).unwrap(), None);
    }
}
