//! The guides of the manual, run as they are written.

mod hurricane;
mod lesson;
mod python;
mod tutorial;
