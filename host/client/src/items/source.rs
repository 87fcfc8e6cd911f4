//! A file of items, and the choice of its reader.

use std::io::Read;
use std::path::Path;

use taskbag_protocol::Item;

use super::csv_items::{self, DelimiterHints};
use super::delimiter::Delimiter;
use super::ids::Ids;
use super::json_items;
use super::lines::Lines;
use super::record::Record;
use crate::error::{Context, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ItemFormat {
    /// One array of items, or else JSON lines.
    Json,
    /// One item on each line.
    JsonLines,
    Csv,
    /// CSV whose delimiter is a tab, unless its content shows another.
    Tsv,
}

impl ItemFormat {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            _ => None,
        }
    }

    /// The format that the file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        Self::named(&path.extension()?.to_string_lossy().to_ascii_lowercase())
    }
}

pub struct ItemSource {
    /// What error messages call the file.
    pub name: String,
    pub reader: Box<dyn Read + Send>,
    /// If absent, the first line decides.
    pub format: Option<ItemFormat>,
    /// If given, the file is CSV. If absent, it is detected.
    pub delimiter: Option<Delimiter>,
    /// The field that identifies each item. Without it, the content does.
    pub id_field: Option<String>,
}

/// An item with the line on which it starts.
pub(crate) struct NumberedItem {
    pub line: u64,
    pub item: Item,
}

impl ItemSource {
    /// Blocks until the file ends, or until a line or `each` fails.
    pub(crate) fn read(self, mut ids: Ids, mut each: impl FnMut(NumberedItem) -> Result<()>) -> Result<()> {
        let mut lines = Lines::new(self.reader);
        let each = |Record { line, json }| {
            let item = ids.item(json).with_context(|| format!("line {line}"))?;
            each(NumberedItem { line, item })
        };
        lines.skip_blank()?;
        let format = match self.format {
            _ if self.delimiter.is_some() => ItemFormat::Csv,
            Some(format) => format,
            None => detect_format(&mut lines)?,
        };
        match format {
            ItemFormat::Json
                if json_items::is_multiline_array(&mut lines)? || json_items::is_one_line_array(&mut lines)? =>
            {
                json_items::read_array(lines, each)
            }
            ItemFormat::Json | ItemFormat::JsonLines => json_items::read_lines(lines, each),
            ItemFormat::Csv | ItemFormat::Tsv => {
                let preferred = (format == ItemFormat::Tsv).then_some(Delimiter::TAB);
                csv_items::read(lines, DelimiterHints { given: self.delimiter, preferred }, each)
            }
        }
    }
}

fn detect_format(lines: &mut Lines) -> Result<ItemFormat> {
    if json_items::is_multiline_array(lines)? {
        return Ok(ItemFormat::Json);
    }
    let first = lines.peek(0)?.map_or("", |line| line.text.trim_ascii());
    // A CSV header in quotes is JSON too, so only objects, arrays and numbers count.
    let is_json = first.starts_with(['{', '[']) || first.parse().is_ok_and(f64::is_finite);
    Ok(if is_json { ItemFormat::JsonLines } else { ItemFormat::Csv })
}
