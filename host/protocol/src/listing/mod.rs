//! Users' folders as inputs and outputs. A job's record holds only a reference to each folder's *listing*.

mod files;
mod outputs;

pub(crate) use files::with_extension;
pub use files::{FolderSize, Listing, MAX_FOLDER_FILES, check_path};
