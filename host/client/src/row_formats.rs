//! Rows of results as JSON lines or CSV.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;
use serde_json::value::RawValue;

use crate::BagRow;

pub fn json_lines(rows: &[BagRow]) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for row in rows {
        serde_json::to_writer(&mut lines, row)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

/// Writes the id, the result or some of its fields, and the error.
pub struct CsvRows {
    fields: Vec<String>,
    has_header: bool,
}

impl CsvRows {
    /// With no `fields`, one column holds the whole result.
    pub fn new(fields: Vec<String>) -> Self {
        Self { fields, has_header: false }
    }

    /// The first call also gives the header.
    pub fn encode(&mut self, rows: &[BagRow]) -> Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        if !std::mem::replace(&mut self.has_header, true) {
            let fields = self.fields.iter().map(String::as_str).chain(self.fields.is_empty().then_some("result"));
            csv.write_record(["id"].into_iter().chain(fields).chain(["error"]))?;
        }
        for BagRow { id, result, error } in rows {
            csv.write_field(&*cell(Some(id)))?;
            if self.fields.is_empty() {
                csv.write_field(&*cell(result.as_deref()))?;
            } else {
                let object = result.as_ref().and_then(|result| serde_json::from_str(result.get()).ok());
                let object: HashMap<String, &RawValue> = object.unwrap_or_default();
                self.fields.iter().try_for_each(|field| csv.write_field(&*cell(object.get(field).copied())))?;
            }
            csv.write_record([&*inert(error.clone().unwrap_or_default())])?;
        }
        Ok(csv.into_inner()?)
    }
}

/// A string as its text, and anything else as its JSON.
fn cell(value: Option<&RawValue>) -> Cow<'_, str> {
    match value.map(RawValue::get) {
        None | Some("null") => "".into(),
        Some(json) if json.starts_with('"') => {
            serde_json::from_str(json).map_or(json.into(), |text| inert(text).into())
        }
        Some(json) => json.into(),
    }
}

/// A spreadsheet would run such text as a formula.
fn inert(text: String) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::to_json;

    #[test]
    fn formulas_stay_text_and_numbers_stay_as_written() {
        let result = Some(to_json(br#"{"a": "=1+1", "b": "-5", "c": 1.50}"#));
        let rows = [
            BagRow { id: to_json(b"\"x,y\""), result, error: None },
            BagRow { id: to_json(b"2"), result: None, error: Some("@broken".into()) },
        ];
        let csv = CsvRows::new(["a", "b", "c"].map(String::from).into()).encode(&rows).unwrap();
        assert_eq!(String::from_utf8(csv).unwrap(), "id,a,b,c,error\n\"x,y\",'=1+1,-5,1.50,\n2,,,,'@broken\n");
    }
}
