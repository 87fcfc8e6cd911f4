//! Finding a file's delimiter, and the line on which its table starts.

use crate::parser::Parser;

/// The comma is last, since it is the likeliest to stand inside the fields of another kind of file.
const DELIMITERS: [u8; 4] = *b"\t;|,";
const SAMPLE_ROWS: usize = 50;

/// The error for a [fence](is_fence) that is not the last line.
pub const TEXT_AFTER_FENCE: &str =
    "this line is a Markdown fence; delete it, and any text that is not part of the table";

/// Whether a line ends a block of code in Markdown, as it does under a table that was copied from a chat or a README.
pub fn is_fence(line: &str) -> bool {
    let line = line.trim_ascii();
    line.len() >= 3 && line.bytes().all(|byte| byte == b'`')
}

/// How a CSV file is laid out.
pub struct Layout {
    /// What stands between the fields of a row.
    pub delimiter: u8,
    /// The index of the table's first line.
    pub start: usize,
    /// Whether there is text above that line.
    pub has_title: bool,
}

impl Layout {
    /// Gives nothing if `text` has no rows. With `decimal_comma`, only quotes can make a comma the delimiter.
    pub fn detect(text: &str, decimal_comma: bool) -> Option<Self> {
        let is_filled =
            |line: &str| !is_fence(line) && line.bytes().any(|byte| !DELIMITERS.contains(&byte) && byte != b' ');
        let filled = text.lines().enumerate().filter(|(_, line)| is_filled(line));
        let (indices, sample): (Vec<_>, Vec<_>) = filled.take(SAMPLE_ROWS).unzip();

        let commas_are_decimal = decimal_comma && !sample.iter().any(|line| line.contains('"'));
        let candidates = if commas_are_decimal { &DELIMITERS[..DELIMITERS.len() - 1] } else { &DELIMITERS };
        let delimiter = find_delimiter(&sample, candidates);
        let titles = delimiter.map_or(0, |delimiter| count_titles(&sample, delimiter));
        let delimiter = delimiter.or(candidates.last().copied())?;
        Some(Self { delimiter, start: *indices.get(titles)?, has_title: titles > 0 })
    }
}

/// The first candidate that splits all the lines alike, or else the first that splits most of them.
fn find_delimiter(sample: &[&str], candidates: &[u8]) -> Option<u8> {
    let widths = |delimiter: u8| -> Vec<usize> {
        let mut parser = Parser::new(delimiter);
        sample.iter().map(|line| parser.fields(line).map_or(0, |fields| fields.len())).collect()
    };
    let splits_alike = |delimiter: &u8| {
        let widths = widths(*delimiter);
        widths.iter().all(|&width| width > 1 && width == widths[0])
    };
    let splits_most = |delimiter: &u8| widths(*delimiter).iter().filter(|&&width| width > 1).count() * 2 > sample.len();
    let candidates = || candidates.iter().copied();
    candidates().find(splits_alike).or_else(|| candidates().find(splits_most))
}

/// A title is text in the first field alone, above a header. Anything else could be data, so it is never left out.
fn count_titles(sample: &[&str], delimiter: u8) -> usize {
    let is_number = |field: &&str| field.replace(',', ".").parse::<f64>().is_ok();
    let mut parser = Parser::new(delimiter);
    for (index, line) in sample.iter().enumerate() {
        let Ok(fields) = parser.fields(line) else { break };
        if fields.iter().any(is_number) {
            break;
        }
        if fields.iter().skip(1).any(|field| !field.is_empty()) {
            return index;
        }
    }
    0
}
