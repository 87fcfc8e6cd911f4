//! Where Taskbag keeps a user's own files: the XDG folders, or on Windows `%LOCALAPPDATA%`.

use std::path::PathBuf;

use etcetera::BaseStrategy;

const NAME: &str = "taskbag";

pub fn data_folder() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    // Windows' data folder roams between machines, which a store must not. Its cache folder is the local one.
    Some(if cfg!(windows) { folders.cache_dir() } else { folders.data_dir() }.join(NAME))
}

pub fn cache_folder() -> Option<PathBuf> {
    let folder = etcetera::choose_base_strategy().ok()?.cache_dir().join(NAME);
    Some(if cfg!(windows) { folder.join("cache") } else { folder })
}
