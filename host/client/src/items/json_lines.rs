use std::io::{BufRead, BufReader};

use anyhow::{Result, bail, ensure};
use serde::de::IgnoredAny;

use super::Record;
use super::text::{MOST_RECORD_BYTES, Text, decode};

pub(super) fn read(text: Text, mut each: impl FnMut(Record) -> Result<()>) -> Result<()> {
    let (mut text, mut bytes) = (BufReader::with_capacity(1 << 16, text), Vec::new());
    let (mut line, mut after_return) = (1, false);
    loop {
        let more = text.fill_buf()?;
        let end = more.iter().position(|byte| b"\r\n".contains(byte));
        let (ending, size, is_last) = (end.map(|end| more[end]), end.unwrap_or(more.len()), more.is_empty());
        bytes.extend_from_slice(&more[..size]);
        text.consume(size + usize::from(end.is_some()));
        ensure!(bytes.len() <= MOST_RECORD_BYTES, "line {line} is over the limit of 256 MiB for a task");
        if ending.is_none() && !is_last {
            continue;
        }
        let json = decode(bytes.trim_ascii());
        if !json.is_empty() {
            if let Err(error) = serde_json::from_str::<IgnoredAny>(&json) {
                let (column, why) = (error.column(), error.to_string());
                let why = why.split(" at line ").next().unwrap_or_default();
                bail!("line {line}, column {column}: {why}: write one whole JSON value on each line");
            }
            each(Record { line, json: json.into_owned() })?;
        }
        if is_last {
            return Ok(());
        }
        line += u64::from(!(after_return && ending == Some(b'\n') && bytes.is_empty()));
        after_return = ending == Some(b'\r');
        bytes.clear();
    }
}
