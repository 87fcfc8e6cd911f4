//! Finds the active jobs, starts them, receives their messages and sends their notices.

mod feed;
mod notices;
mod receive;
mod serve;
mod user_limits;
mod watcher;

pub(crate) use watcher::JobWatcher;
