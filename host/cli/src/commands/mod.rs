//! One module for each command or family of commands.

pub mod automation;
pub mod bag;
pub mod bench;
pub mod data;
pub mod debug;
pub mod demo;
pub mod disk_usage;
pub mod jobs;
pub mod plugin;
pub mod predict;
pub mod run;
pub mod serve;
pub mod store;
pub mod users;
pub mod worker;
