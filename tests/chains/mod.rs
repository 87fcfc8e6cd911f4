//! Jobs that depend on others, reuse, pipelines, schedules and notices.

mod api;
mod bags;
mod notices;
mod pipelines;
mod reuse;
mod schedules;
mod support;
mod waiting;
