//! Rows of results as JSON lines or CSV.

use std::borrow::Cow;
use std::path::Path;

use serde::Serialize;
use taskbag_protocol::RowKey;

use super::cells::{cell, csv_line, escape_formula, result_cell};
use super::fields::Fields;
use super::row::BagRow;
use crate::error::Result;
use crate::usage_error;

pub enum RowFormat {
    JsonLines,
    /// The id, these fields of the result, and the error. With no fields, one column holds the whole result.
    Csv(Vec<String>),
}

impl RowFormat {
    /// Chooses by the file's extension.
    pub fn of_file(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase()).as_deref() {
            Some("csv") => Ok(Self::Csv(Vec::new())),
            Some("jsonl" | "ndjson") => Ok(Self::JsonLines),
            _ => usage_error!("cannot tell the format of {}: give it the extension .csv or .jsonl", path.display()),
        }
    }
}

pub struct RowEncoder {
    pub format: RowFormat,
    /// Whether each row ends with its key.
    pub shows_keys: bool,
}

/// A row as JSON that ends with its key.
#[derive(Serialize)]
pub struct KeyedRow<'a> {
    #[serde(flatten)]
    row: &'a BagRow,
    key: RowKey,
}

impl<'a> From<&'a BagRow> for KeyedRow<'a> {
    fn from(row: &'a BagRow) -> Self {
        Self { row, key: row.key }
    }
}

impl RowEncoder {
    /// Returns the bytes that precede the first row, which are empty for JSON lines.
    pub fn header(&self) -> Result<Vec<u8>> {
        let RowFormat::Csv(fields) = &self.format else { return Ok(Vec::new()) };
        let results = fields.iter().map(String::as_str).chain(fields.is_empty().then_some("result"));
        csv_line(["id"].into_iter().chain(results).chain(["error"]).chain(self.shows_keys.then_some("key")))
    }

    /// Returns one row, including its line break.
    pub fn encode(&self, row: &BagRow) -> Result<Vec<u8>> {
        match &self.format {
            RowFormat::JsonLines => {
                let mut line = match self.shows_keys {
                    true => serde_json::to_vec(&KeyedRow::from(row))?,
                    false => serde_json::to_vec(row)?,
                };
                line.push(b'\n');
                Ok(line)
            }
            RowFormat::Csv(fields) => {
                let mut cells = vec![cell(Some(&row.id))];
                cells.extend(result_cells(row, fields));
                cells.push(escape_formula(row.error.clone().unwrap_or_default()).into());
                cells.extend(self.shows_keys.then(|| row.key.to_string().into()));
                csv_line(cells.iter().map(|cell| &**cell))
            }
        }
    }
}

fn result_cells<'a>(row: &'a BagRow, fields: &[String]) -> Vec<Cow<'a, str>> {
    if fields.is_empty() {
        return vec![result_cell(row.result.as_deref(), row.result_base64.as_deref())];
    }
    let result = row.result.as_deref().map(Fields::children_of).unwrap_or_default();
    fields.iter().map(|field| cell(result.find(field))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::row::to_json;

    const KEY: &str = "000102030405060708090a0b0c0d0e0f-7";

    fn row(id: &str, result: Option<&[u8]>, error: Option<&str>) -> BagRow {
        let (id, error) = (to_json(id.as_bytes()), error.map(String::from));
        let mut row = BagRow { id, result: None, error, result_base64: None, key: KEY.parse().unwrap() };
        result.into_iter().for_each(|bytes| row.set_result(bytes));
        row
    }

    fn encode(format: RowFormat, shows_keys: bool, rows: &[BagRow]) -> String {
        let encoder = RowEncoder { format, shows_keys };
        let lines = rows.iter().flat_map(|row| encoder.encode(row).unwrap());
        String::from_utf8(encoder.header().unwrap().into_iter().chain(lines).collect()).unwrap()
    }

    #[test]
    fn formulas_stay_text_and_numbers_stay_as_written() {
        let rows =
            [row("\"x,y\"", Some(br#"{"a": "=1+1", "b": "-5", "c": 1.50}"#), None), row("2", None, Some("@broken"))];
        let csv = encode(RowFormat::Csv(["a", "b", "c"].map(String::from).into()), false, &rows);
        assert_eq!(csv, "id,a,b,c,error\n\"x,y\",'=1+1,-5,1.50,\n2,,,,'@broken\n");
    }

    #[test]
    fn a_result_that_is_not_text_keeps_its_bytes() {
        let rows = [row("1", Some(b"a\xff"), None)];
        let expected = "{\"id\":1,\"result\":\"a\u{fffd}\",\"error\":null,\"result_base64\":\"Yf8=\"}\n";
        assert_eq!(encode(RowFormat::JsonLines, false, &rows), expected);
        assert_eq!(encode(RowFormat::Csv(Vec::new()), false, &rows), "id,result,error\n1,base64:Yf8=,\n");
    }

    #[test]
    fn keys_come_last() {
        let rows = [row("1", Some(b"1.50"), None)];
        let expected = format!("{{\"id\":1,\"result\":1.50,\"error\":null,\"key\":\"{KEY}\"}}\n");
        assert_eq!(encode(RowFormat::JsonLines, true, &rows), expected);
        assert_eq!(encode(RowFormat::Csv(Vec::new()), true, &rows), format!("id,result,error,key\n1,1.50,,{KEY}\n"));
    }
}
