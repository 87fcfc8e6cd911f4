//! Converts text in other encodings to UTF-8.

use std::io::{BufRead, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::encoding::DecodingReader;
use quick_xml::events::Event;

use crate::error::{ReadError, excerpt};
use crate::format::BYTE_ORDER_MARK;

/// How much of a file [`encoding_of`] needs.
pub const OPENING_BYTES: usize = 1024;

/// The encoding that a file's byte-order mark or XML declaration gives, as quick-xml detects it.
pub fn encoding_of(opening: &[u8]) -> Result<&'static Encoding, ReadError> {
    let mut reader = Reader::from_reader(DecodingReader::new(opening));
    reader.config_mut().trim_text_start = true;
    let label = match reader.read_event_into(&mut Vec::new()) {
        Ok(Event::Decl(declaration)) => declaration.encoding().and_then(Result::ok).map(String::from),
        _ => None,
    };
    let detected = reader.get_ref().encoding();
    // A byte-order mark overrides the declaration.
    let Some(label) = label.filter(|_| detected == UTF_8 && !opening.starts_with(BYTE_ORDER_MARK)) else {
        return Ok(detected);
    };
    // A declaration that was read as ASCII is not in UTF-16, whatever it says. `output_encoding` makes that UTF-8.
    let unknown = || ReadError::new(format!("its encoding {} is not known; save it as UTF-8", excerpt(&label)));
    for_label(&label).map(Encoding::output_encoding).ok_or_else(unknown)
}

/// The encoding of one value in a table that declares none, as chardetng detects it.
pub fn detect(value: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(value, true);
    // A short value says little. A Western domain makes the detector prefer Windows-1252, the usual default.
    detector.guess(Some(b"fr"), Utf8Detection::Allow)
}

/// The encoding with this name, in a standard spelling or one such as `latin-1` or `UTF_8`.
pub fn for_label(label: &str) -> Option<&'static Encoding> {
    let spellings = [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")];
    spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
}

/// Reads `source` as UTF-8. The text starts with a byte-order mark, which overrides its old declaration.
pub fn to_utf8(source: impl BufRead, encoding: &'static Encoding) -> impl Read {
    let mut decoded = DecodingReader::new(source);
    decoded.set_encoding(encoding);
    BYTE_ORDER_MARK.chain(decoded)
}
