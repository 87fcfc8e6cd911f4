//! Writing to the terminal. Control characters in text from plugins and stores are replaced, and a closed pipe does
//! not cause a panic.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

/// The reader of standard output has closed it, as `head` does once it has its lines.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct PipeClosed;

pub fn print(text: impl Display) -> Result<()> {
    write_out((sanitize(text) + "\n").as_bytes())
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    write_out((serde_json::to_string(value)? + "\n").as_bytes())
}

pub fn write_out(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => PipeClosed.into(),
        _ => anyhow::Error::new(error).context("cannot write to standard output"),
    })
}

/// Writes a line to standard error.
pub fn print_stderr(text: impl Display) {
    writeln!(io::stderr(), "{}", sanitize(text)).ok();
}

/// Replaces the control characters with which text could move the cursor or change the terminal's settings.
pub fn sanitize(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// Quotes `text` for a command that the user may paste into a shell.
pub fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(rows).collect();
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Formats a duration: to a hundredth of a second if it is under a minute, and otherwise to the second.
pub fn seconds(seconds: f64) -> String {
    match seconds {
        ..60.0 => format!("{seconds:.2} s"),
        _ => humantime::format_duration(Duration::from_secs(seconds as u64)).to_string(),
    }
}

/// Returns text such as "1 task" or "2 tasks".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
