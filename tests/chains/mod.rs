//! Jobs that wait for others, reuse, pipelines, schedules and notices.
