//! The commands that run, inspect and change jobs.

mod comparisons;
mod demo;
mod disk_usage;
mod files;
mod grants;
mod jobs;
mod messages;
mod names;
mod predictions;
mod redo;
mod reruns;
mod swaps;
mod tasks;
mod versions;
