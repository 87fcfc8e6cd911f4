//! Writing text, JSON, rows and the log to standard output and standard error.

pub mod logging;
pub mod row_printer;
mod terminal;

pub use terminal::{
    PipeClosed, count, print, print_json, print_stderr, sanitize, seconds, shell_word, table, write_out,
};
