//! The header of a page. The numbers of the fields are those of `parquet.thrift`.

use crate::geoparquet::thrift::Struct;

const RLE: i64 = 3;

pub struct PageHeader {
    pub kind: PageKind,
    /// The size of the body in the file, and once it is decompressed.
    pub stored_bytes: usize,
    pub bytes: usize,
    pub checksum: Option<u32>,
    /// Nulls count as entries.
    pub entries: usize,
    pub encoding: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PageKind {
    Dictionary,
    /// Its levels are compressed with its values, each kind after its length. Very old files packed them otherwise.
    Data {
        rle_repetition: bool,
        rle_definition: bool,
    },
    /// Its levels come first, and are not compressed.
    DataV2 {
        rows: usize,
        repetition_bytes: usize,
        definition_bytes: usize,
        is_compressed: bool,
    },
}

impl PageHeader {
    /// `None` if the bytes end first, or are not valid.
    pub fn take(bytes: &mut &[u8]) -> Option<Self> {
        let header = Struct::take(bytes)?;
        let (kind, details, encoding_field) = match header.number(1)? {
            0 => {
                let data = header.child(5)?;
                let (rle_definition, rle_repetition) = (data.number(3)? == RLE, data.number(4)? == RLE);
                (PageKind::Data { rle_repetition, rle_definition }, data, 2)
            }
            2 => (PageKind::Dictionary, header.child(7)?, 2),
            3 => {
                let data = header.child(8)?;
                let (rows, definition_bytes, repetition_bytes) = (data.size(3)?, data.size(5)?, data.size(6)?);
                let is_compressed = data.number(7) != Some(0);
                (PageKind::DataV2 { rows, repetition_bytes, definition_bytes, is_compressed }, data, 4)
            }
            _ => return None,
        };
        Some(Self {
            kind,
            bytes: header.size(2)?,
            stored_bytes: header.size(3)?,
            checksum: header.number(4).map(|checksum| checksum as u32),
            entries: details.size(1)?,
            encoding: details.number(encoding_field)?,
        })
    }
}
