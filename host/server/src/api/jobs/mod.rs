//! The routes of jobs that exist.

pub mod control;
pub mod detail;
pub mod list;
pub mod logs;
pub mod request;

pub use detail::JobDetail;
