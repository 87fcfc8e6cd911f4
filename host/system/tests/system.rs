//! What the other crates rely on, on every system.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::sync::mpsc;
use std::time::Duration;

use taskbag_system::fs::*;
use taskbag_system::process::{host_name, memory_limit, process_cpu_time, thread_cpu_time};
use tempfile::{NamedTempFile, tempdir};

#[test]
fn a_folder_is_locked_by_one_holder_at_a_time() {
    let folder = tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| open_folder_lock(folder.path()).unwrap());
    first.try_lock().unwrap();
    assert!(second.try_lock().is_err());
    drop(first);
    second.try_lock().unwrap();
}

#[test]
fn a_file_is_removed_only_once_its_writer_has_gone() {
    let (file, path) = NamedTempFile::new().unwrap().into_parts();
    mark_in_use(&file).unwrap();
    remove_unless_in_use(&path).unwrap();
    assert!(path.exists());
    drop(file);
    remove_unless_in_use(&path).unwrap();
    assert!(!path.exists());
}

#[test]
fn a_file_can_be_read_under_its_final_name_while_its_writer_has_it_open() {
    let folder = tempdir().unwrap();
    let target = folder.path().join("target");
    fs::write(&target, "old").unwrap();
    let (mut file, path) = NamedTempFile::new_in(&folder).unwrap().into_parts();
    mark_in_use(&file).unwrap();
    file.write_all(b"new").unwrap();
    sync_files([&file]).unwrap();
    persist(path, &target).unwrap();
    sync_folder(folder.path()).unwrap();
    assert_eq!(fs::read(&target).unwrap(), b"new");
}

#[test]
fn links_share_an_id_and_a_write_changes_the_version() {
    let folder = tempdir().unwrap();
    let [file, link, other] = ["file", "link", "other"].map(|name| folder.path().join(name));
    fs::write(&file, "1").unwrap();
    fs::write(&other, "1").unwrap();
    fs::hard_link(&file, &link).unwrap();
    assert_eq!(FileId::of(&file).unwrap(), FileId::of(&link).unwrap());
    assert_ne!(FileId::of(&file), FileId::of(&other));
    let version = FileVersion::of(&file);
    fs::write(&file, "22").unwrap();
    assert_ne!(FileVersion::of(&file), version);
}

#[test]
fn bytes_are_read_and_written_at_offsets() {
    let (file, mut read) = (tempfile::tempfile().unwrap(), [9; 3]);
    write_all_at(&file, b"ab", 4).unwrap();
    read_exact_at(&file, &mut read, 3).unwrap();
    assert_eq!(&read, b"\0ab");
    assert_eq!(read_exact_at(&file, &mut read, 4).unwrap_err().kind(), ErrorKind::UnexpectedEof);
}

#[test]
fn a_notification_reaches_a_listener() {
    let folder = tempdir().unwrap();
    let (path, (sender, received)) = (folder.path().join("file"), mpsc::channel());
    File::create(&path).unwrap();
    let _listener = FileNotifier::connect(&path, move || sender.send(()).unwrap_or_default()).unwrap();
    FileNotifier::connect(&path, || {}).unwrap().notify().unwrap();
    received.recv_timeout(Duration::from_secs(60)).unwrap();
}

#[test]
fn a_temporary_folder_is_local_writable_and_no_device() {
    let folder = tempdir().unwrap();
    assert_eq!(network_file_system(folder.path()).unwrap(), None);
    assert!(may_write(folder.path()) && !is_device(folder.path()));
    assert!(disk_space(folder.path()).unwrap().available_space() > 0);
    assert!(is_device(if cfg!(windows) { "NUL" } else { "/dev/null" }.as_ref()));
}

#[test]
fn the_machine_can_be_measured() {
    assert!(memory_limit().is_some_and(|bytes| bytes > 1 << 20));
    assert!(!host_name().is_empty());
    let spent = std::iter::repeat_with(thread_cpu_time).take(100_000_000).find(|time| !time.is_zero());
    assert!(process_cpu_time() >= spent.unwrap());
}
