//! Files and folders.

mod cached;
mod identity;
mod locks;
mod names;
mod network_mount;
mod notifier;
mod offsets;
mod permissions;
mod sync;
mod temporary;
mod user_folders;

pub use fs4::statvfs as disk_space;

pub use self::cached::read_if_cached;
pub use self::identity::{FileId, FileVersion, is_device};
pub use self::locks::{FOLDER_LOCK_FILE, mark_in_use, open_folder_lock, remove_unless_in_use};
pub use self::names::{NameCheck, check_name};
pub use self::network_mount::network_file_system;
pub use self::notifier::FileNotifier;
pub use self::offsets::{read_exact_at, write_all_at};
pub use self::permissions::{create_private_folder, is_private, make_private, may_write, touch};
pub use self::sync::{start_flushing, sync_files, sync_folder};
pub use self::temporary::{create_unnamed, link_unnamed, persist};
pub use self::user_folders::{cache_folder, data_folder};
