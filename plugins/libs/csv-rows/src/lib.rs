//! Reads a CSV file in parts, so that many tasks can share it.
//!
//! Parts are cut at line ends, so a quoted field may not hold one. The delimiter is a tab, a semicolon, a bar or a
//! comma. Blank rows are skipped, and so are titles above the header, with a warning, and a Markdown fence at the end.

mod layout;
mod parser;

use taskbag_sdk::prelude::*;

pub use crate::layout::{Layout, TEXT_AFTER_FENCE, is_fence};
use crate::parser::Parser;

/// A CSV file whose layout is known.
pub struct Table {
    name: String,
    first_row: Vec<String>,
    parts: Vec<Rows>,
}

/// Some rows of a [`Table`]. It is small, and may travel in a step.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rows {
    split: Split,
    skipped_lines: usize,
    delimiter: u8,
    width: usize,
    is_last: bool,
}

impl Table {
    /// Reads the start of the file. It fails if there is no row.
    pub fn open(input: &Input) -> Result<Self> {
        Self::open_with(input, false)
    }

    /// Like [`open`](Self::open). With `decimal_comma`, a line such as `3,14` is one field.
    pub fn open_with(input: &Input, decimal_comma: bool) -> Result<Self> {
        let (name, splits) = (input.name().to_owned(), input.splits()?);
        let head = splits.first().map(Split::read).transpose()?.unwrap_or_default();
        let layout = Layout::detect(&head, decimal_comma).with_context(|| format!("{name} has no rows"))?;
        let Layout { delimiter, start, has_title } = layout;
        if has_title {
            warn(format!("{name}: the header is on line {}, and the title above it was left out", start + 1));
        }
        let (mut parser, line) = (Parser::new(delimiter), head.lines().nth(start).unwrap_or_default());
        let first_row = parser.fields(line).with_context(|| format!("{name}, line {}", start + 1))?;
        let first_row: Vec<_> = first_row.into_iter().map(str::to_owned).collect();

        let part = |split| Rows { split, skipped_lines: 0, delimiter, width: first_row.len(), is_last: false };
        let mut parts: Vec<_> = splits.into_iter().map(part).collect();
        parts[0].skipped_lines = start;
        parts.last_mut().into_iter().for_each(|part| part.is_last = true);
        Ok(Self { name, first_row, parts })
    }

    /// The header, if the file has one.
    pub fn first_row(&self) -> &[String] {
        &self.first_row
    }

    /// The position of the column that the header calls `name`, ignoring case. `option` is where the user says it.
    pub fn column(&self, name: &str, option: &str) -> Result<usize> {
        let (file, header) = (&self.name, &self.first_row);
        let mut found = (0..header.len()).filter(|&at| header[at].to_lowercase() == name.trim().to_lowercase());
        match (found.next(), found.next()) {
            (Some(position), None) => Ok(position),
            (Some(_), Some(_)) => bail!("{file} has two columns called {name:?}: rename one"),
            (None, _) => bail!("{file} has no column {name:?}: give `{option}` one of {header:?}"),
        }
    }

    /// Every row, in parts.
    pub fn all_rows(self) -> Vec<Rows> {
        self.parts
    }

    /// The rows below the header, in parts.
    pub fn body(mut self) -> Vec<Rows> {
        self.parts[0].skipped_lines += 1;
        self.parts
    }
}

impl Rows {
    /// Gives `visit` each row's trimmed fields, as many as the first row has. An error gains the file and the line.
    pub fn for_each(&self, mut visit: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
        let mut parser = Parser::new(self.delimiter);
        let mut visit_line = |line: &str, rest: &str| {
            if is_fence(line) {
                ensure!(self.is_last && rest.trim().is_empty(), TEXT_AFTER_FENCE);
                return Ok(());
            }
            let mut fields = parser.fields(line.strip_suffix('\n').unwrap_or(line))?;
            let used = fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
            ensure!(used <= self.width, "this row has {used} fields, and the first has {}", self.width);
            let is_cut = used > 0 && fields.len() < self.width && !line.ends_with('\n');
            ensure!(!is_cut, "the file ends inside this row: it was cut short, so copy or download it again");
            fields.resize(self.width, "");
            if used > 0 { visit(&fields) } else { Ok(()) }
        };
        let text = self.split.read()?;
        let mut rest = &text[..];
        for (index, line) in text.split_inclusive('\n').enumerate() {
            rest = &rest[line.len()..];
            if index >= self.skipped_lines
                && let Err(error) = visit_line(line, rest)
            {
                return Err(error.context(self.split.place(index)?));
            }
        }
        Ok(())
    }
}
