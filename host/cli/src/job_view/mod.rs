//! Showing a job to the user: its progress while it runs, and its status and result as text.

pub mod foreground;
pub mod local_worker;
pub mod pipeline;
pub mod progress;
mod result_text;
pub mod summary;
pub mod sweep;
