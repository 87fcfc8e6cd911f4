//! The options that say how to read a file of items.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context as _, Result};
use taskbag_client::{Delimiter, ItemFormat, ItemSource, usage_error};

#[derive(clap::Args)]
pub struct ItemArgs {
    /// `json` is one array of items, and `jsonl` an item on each line [default: by the file's extension, or else its
    /// first line]
    #[arg(long, value_parser = ["csv", "json", "jsonl"])]
    format: Option<String>,
    /// What separates the fields of a CSV file: one character, or `tab` [default: whichever of , ; | and tab fits]
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<Delimiter>,
}

impl ItemArgs {
    /// No file, or `-`, means standard input.
    pub fn open(&self, file: Option<&Path>) -> Result<ItemSource> {
        if self.delimiter.is_some() && self.format.as_ref().is_some_and(|format| format != "csv") {
            usage_error!("--delimiter is for CSV: leave it out, or give --format csv");
        }
        let file = file.filter(|file| file.as_os_str() != "-");
        let format = self.format.as_deref().and_then(ItemFormat::named).or_else(|| ItemFormat::of_file(file?));
        let name = file.map_or("standard input".into(), |file| file.display().to_string());
        let reader: Box<dyn Read + Send> = match file {
            Some(file) => Box::new(File::open(file).with_context(|| format!("cannot read {name}"))?),
            None => Box::new(std::io::stdin()),
        };
        Ok(ItemSource { name, reader, format, delimiter: self.delimiter, id_field: None })
    }
}
