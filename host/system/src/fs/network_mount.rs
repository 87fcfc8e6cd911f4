//! Recognises file systems that several machines share. SQLite's locks and shared memory do not work on them.

use std::io;
use std::path::Path;

/// The name of the file system that `folder` is on, if it is a network file system.
#[cfg(target_os = "linux")]
pub fn network_file_system(folder: &Path) -> io::Result<Option<&'static str>> {
    const FUSE_MAGIC: u32 = 0x6573_5546;
    let magic = rustix::fs::statfs(folder)?.f_type as u32;
    if magic != FUSE_MAGIC {
        return Ok(by_magic_number(magic));
    }
    let device = rustix::fs::stat(folder)?.st_dev;
    let device = format!("{}:{}", rustix::fs::major(device), rustix::fs::minor(device));
    Ok(by_fuse_driver(&String::from_utf8_lossy(&std::fs::read("/proc/self/mountinfo")?), &device))
}

#[cfg(target_os = "macos")]
pub fn network_file_system(folder: &Path) -> io::Result<Option<&'static str>> {
    let is_local = rustix::fs::statfs(folder)?.f_flags & libc::MNT_LOCAL as u32 != 0;
    Ok((!is_local).then_some("a remote mount"))
}

/// A drive letter that is mapped to a share resolves to the share's own path.
#[cfg(windows)]
pub fn network_file_system(folder: &Path) -> io::Result<Option<&'static str>> {
    let resolved = folder.canonicalize()?;
    Ok(matches!(super::names::prefix(&resolved), Some(std::path::Prefix::VerbatimUNC(..))).then_some("a share"))
}

/// The numbers are those of statfs(2).
#[cfg(target_os = "linux")]
fn by_magic_number(magic: u32) -> Option<&'static str> {
    match magic {
        0x6969 => Some("NFS"),
        0x517B | 0xFF53_4D42 | 0xFE53_4D42 => Some("SMB"),
        0x5346_414F | 0x6B41_4653 => Some("AFS"),
        0x00C3_6400 => Some("Ceph"),
        0x7375_7245 => Some("Coda"),
        0x0BD0_0BD0 => Some("Lustre"),
        0x4750_4653 => Some("GPFS"),
        0x0116_1970 => Some("GFS2"),
        0x7461_636F => Some("OCFS2"),
        _ => None,
    }
}

/// All FUSE mounts have one magic number. A driver names itself in the mount's type (`fuse.sshfs`) or in its source.
#[cfg(target_os = "linux")]
fn by_fuse_driver(mountinfo: &str, device: &str) -> Option<&'static str> {
    const NETWORK_DRIVERS: [&str; 10] = [
        "blobfuse",
        "blobfuse2",
        "ceph-fuse",
        "gcsfuse",
        "glusterfs",
        "juicefs",
        "mountpoint-s3",
        "rclone",
        "s3fs",
        "sshfs",
    ];
    let mount = mountinfo.lines().find(|line| line.split(' ').nth(2) == Some(device))?;
    let mut fields = mount.split_once(" - ")?.1.split(' ');
    let (kind, source) = (fields.next()?, fields.next()?);
    let driver = kind.strip_prefix("fuse.").unwrap_or(source);
    NETWORK_DRIVERS.into_iter().find(|known| *known == driver)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn network_file_systems_are_told_from_local_ones() {
        assert_eq!(by_magic_number(rustix::fs::NFS_SUPER_MAGIC as u32), Some("NFS"));
        assert_eq!(by_magic_number(rustix::fs::PROC_SUPER_MAGIC as u32), None);
    }

    #[test]
    fn a_fuse_mount_is_judged_by_its_driver() {
        let mountinfo = "90 29 0:51 / /mnt/far rw shared:7 - fuse.sshfs ann@far:/data rw,user_id=1000\n\
                         91 29 0:52 / /mnt/blobs rw - fuse blobfuse2 rw\n\
                         92 29 0:53 / /home/ann/sshfs rw - fuse.gocryptfs /home/ann/.vault rw\n";
        let drivers = ["0:51", "0:52", "0:53"].map(|device| by_fuse_driver(mountinfo, device));
        assert_eq!(drivers, [Some("sshfs"), Some("blobfuse2"), None]);
    }
}
