//! Notices: telling a URL that a job has ended. The job stays in the active-job list until its notice is settled.

mod delivery;
mod record;
mod secret;

pub use delivery::{NoticeSender, Undelivered};
pub use record::{Notice, NoticeState};
pub use secret::NoticeSecret;
