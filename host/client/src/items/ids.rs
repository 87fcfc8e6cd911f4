//! Giving each item its id.

use std::collections::{BTreeMap, HashMap};

use serde_json::value::RawValue;
use taskbag_protocol::{Digest, Item};

use crate::error::{Result, invalid_input};

const MAX_ID_BYTES: usize = 1024;

pub(crate) enum Ids {
    /// The value of the field with this name.
    Field(String),
    /// A hash of the content. The map counts each hash, so that equal rows are separate tasks.
    Content(HashMap<[u8; 10], u32>),
    /// The item's position, from 1. It holds the last one given.
    Numbers(u64),
}

impl Ids {
    pub fn new(field: Option<String>) -> Self {
        field.map_or_else(|| Self::Content(HashMap::new()), Self::Field)
    }

    pub fn item(&mut self, json: String) -> Result<Item> {
        let (id, identity) = match self {
            Self::Field(name) => {
                let id = find_field(&json, name)?;
                (id.to_owned(), id_as_text(id, name)?)
            }
            Self::Content(counts) => {
                let digest = Digest::of(json.as_bytes());
                let count = counts.entry(std::array::from_fn(|index| digest.0[index])).or_default();
                *count += 1;
                let id = if *count == 1 { format!("{digest:.20}") } else { format!("{digest:.20}-{count}") };
                (format!("\"{id}\""), id)
            }
            Self::Numbers(last) => {
                *last += 1;
                (last.to_string(), last.to_string())
            }
        };
        Ok(Item { id: id.into(), identity, payload: json.into() })
    }
}

/// The JSON of the field called `name` or, if there is none, of the one whose name differs only in case.
fn find_field<'a>(json: &'a str, name: &str) -> Result<&'a str> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap_or_default();
    if let Some(value) = fields.get(name) {
        return Ok(value.get());
    }
    let wanted = name.trim().to_lowercase();
    let mut matching = fields.iter().filter(|(key, _)| key.to_lowercase() == wanted);
    match (matching.next(), matching.next()) {
        (Some((_, value)), None) => Ok(value.get()),
        (Some((one, _)), Some((other, _))) => {
            invalid_input!("the id could be the field {one:?} or {other:?}: give `--id` the exact name")
        }
        (None, _) => {
            invalid_input!("there is no field {name:?} to take the id from; the fields are {:?}", fields.keys())
        }
    }
}

/// The number 7 and the string "7" are one id, so that a CSV file and a JSON file can name the same item.
pub(super) fn id_as_text(id: &str, field: &str) -> Result<String> {
    let text = match serde_json::from_str::<String>(id) {
        Ok(text) => text,
        Err(_) if id.parse::<f64>().is_ok() => id.to_owned(),
        Err(_) => String::new(),
    };
    if text.is_empty() || text.len() > MAX_ID_BYTES {
        invalid_input!("the id in {field:?} must be a number, or text of 1 to {MAX_ID_BYTES} bytes");
    }
    Ok(text)
}
