//! Each row becomes an object of strings, keyed by the header.

use std::collections::BTreeSet;
use std::io::Read;

use anyhow::{Result, bail, ensure};
use csv::{ByteRecord, Reader, ReaderBuilder};
use serde_json::{Map, Value};

use super::Record;
use super::text::{MOST_RECORD_BYTES, Text, decode};

/// Follows the file, and arrives as a row of its own unless a quote was left open.
const END_MARK: &str = "\0end";

pub(super) fn read(text: Text, first_line: &str, mut each: impl FnMut(Record) -> Result<()>) -> Result<()> {
    // Excel reads the delimiter from such a line, and some exporters write one for it.
    let declared = first_line.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let marked = text.chain(&b"\n"[..]).chain(END_MARK.as_bytes()).take(u64::MAX);
    let delimiter = declared.unwrap_or_else(|| guess_delimiter(first_line));
    let mut reader = ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(marked);
    let mut row = ByteRecord::new();
    if declared.is_some() {
        next_row(&mut reader, &mut row)?;
    }
    let Some(line) = next_row(&mut reader, &mut row)? else { return Ok(()) };
    let names = header(&row, line)?;
    while let Some(line) = next_row(&mut reader, &mut row)? {
        if row.len() < names.len() || row.iter().skip(names.len()).any(|field| !field.is_empty()) {
            bail!(
                "line {line} has {} fields and the header has {}: give each field, and quote any that holds a {:?}",
                row.len(),
                names.len(),
                char::from(delimiter)
            );
        }
        let fields =
            names.iter().cloned().zip(row.iter().map(|field| Value::from(decode(field).replace("\r\n", "\n"))));
        each(Record { line, json: Value::Object(Map::from_iter(fields)).to_string() })?;
    }
    Ok(())
}

/// Gives the line of the next row that is not blank.
fn next_row(reader: &mut Reader<std::io::Take<impl Read>>, row: &mut ByteRecord) -> Result<Option<u64>> {
    loop {
        reader.get_mut().set_limit(MOST_RECORD_BYTES as u64);
        reader.read_byte_record(row)?;
        let line = row.position().map_or(0, |position| position.line());
        ensure!(
            reader.get_ref().limit() > 0,
            "the row at line {line} is over the limit of 256 MiB: is a quote left open?"
        );
        if row.is_empty() || row.as_slice() == END_MARK.as_bytes() {
            return Ok(None);
        }
        ensure!(!row.as_slice().ends_with(END_MARK.as_bytes()), "a quote in the row at line {line} is never closed");
        if !row.as_slice().trim_ascii().is_empty() {
            return Ok(Some(line));
        }
    }
}

fn header(row: &ByteRecord, line: u64) -> Result<Vec<String>> {
    let mut names: Vec<_> = row.iter().map(|name| decode(name).trim().to_owned()).collect();
    while names.last().is_some_and(String::is_empty) {
        names.pop();
    }
    let mut seen = BTreeSet::new();
    if let Some(twice) = names.iter().find(|name| !seen.insert(*name)) {
        bail!("line {line}: two columns are named {twice:?}: rename one");
    }
    Ok(names)
}

/// The candidate that the header has most of outside quotes.
fn guess_delimiter(header: &str) -> u8 {
    let unquoted = || header.split('"').step_by(2).flat_map(str::bytes);
    // The last of equals wins, so the comma stands last.
    b"|\t;,".iter().copied().max_by_key(|candidate| unquoted().filter(|byte| byte == candidate).count()).unwrap_or(b',')
}
