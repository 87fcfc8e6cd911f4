//! The text encoding of a `.dbf`, from its `.cpg` or from the language byte in its header.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding};
use oem_cp::code_table::{DECODING_TABLE_CP_MAP, DECODING_TABLE_CP437};
use oem_cp::code_table_type::TableType;

use crate::error::excerpt;
use crate::transcode::{detect, for_label};

/// The characters from 0x80 on, for the code pages that neither library has. Any that follow are those of page 437.
const RARE_PAGES: &[(u16, &str)] = &[
    // Mazovia, for Polish.
    (620, "ÇüéâäàąçêëèïîćÄĄĘęłôöĆûùŚÖÜ¢Ł¥śƒŹŻóÓńŃźż"),
    // Kamenický, for Czech and Slovak.
    (895, "ČüéďäĎŤčěĚĹÍľĺÄÁÉžŽôöÓůÚýÖÜŠĽÝŘťáíóúňŇŮÔšřŕŔ¼§"),
    // Macintosh Greek.
    (
        10006,
        "Ä¹²É³ÖÜ΅àâä΄¨çéèêë£™îï•½‰ôö¦€ùûü†ΓΔΘΛΞΠß®©ΣΪ§≠°·Α±≤≥¥ΒΕΖΗΙΚΜΦΫΨΩ\
         άΝ¬ΟΡ≈Τ«»…\u{a0}ΥΧΆΈœ–―“”‘’÷ΉΊΌΎέήίόΏύαβψδεφγηιξκλμνοπώρστθωςχυζϊϋΐΰ\u{ad}",
    ),
    // Macintosh Central European.
    (
        10029,
        "ÄĀāÉĄÖÜáąČäčĆćéŹźĎíďĒēĖóėôöõúĚěü†°Ę£§•¶ß®©™ę¨≠ģĮįĪ≤≥īĶ∂∑łĻļĽľĹĺŅ\
         ņŃ¬√ńŇ∆«»…\u{a0}ňŐÕőŌ–—“”‘’÷◊ōŔŕŘ‹›řŖŗŠ‚„šŚśÁŤťÍŽžŪÓÔūŮÚůŰűŲųÝýķŻŁżĢˇ",
    ),
];

/// The code page that a header's language driver id stands for, as Esri and Visual FoxPro list them.
///
/// 0 says nothing, and 0x57 means "the writer's own Windows code page", whichever that was.
pub fn of_language_byte(byte: u8) -> Option<u16> {
    Some(match byte {
        0x01 | 0x09 | 0x0B | 0x0D | 0x0F | 0x11 | 0x15 | 0x18 | 0x19 | 0x1B => 437,
        0x69 => 620,
        0x6A | 0x86 => 737,
        0x02 | 0x0A | 0x0E | 0x10 | 0x12 | 0x14 | 0x16 | 0x1A | 0x1D | 0x25 | 0x37 => 850,
        0x1F | 0x22 | 0x23 | 0x40 | 0x64 | 0x87 => 852,
        0x6B | 0x88 => 857,
        0x24 => 860,
        0x67 => 861,
        0x1C | 0x6C => 863,
        0x08 | 0x17 | 0x66 => 865,
        0x26 | 0x65 => 866,
        0x50 | 0x7C => 874,
        0x68 => 895,
        0x13 | 0x7B => 932,
        0x4D | 0x7A => 936,
        0x4E | 0x79 => 949,
        0x4F | 0x78 => 950,
        0xC8 => 1250,
        0xC9 => 1251,
        0x03 | 0x58 | 0x59 => 1252,
        0xCB => 1253,
        0xCA => 1254,
        0x7D => 1255,
        0x7E => 1256,
        0xCC => 1257,
        0x04 => 10000,
        0x98 => 10006,
        0x96 => 10007,
        0x97 => 10029,
        _ => return None,
    })
}

/// Turns the bytes of a `.dbf` into text.
pub enum CodePage {
    /// The files name none, so chardetng detects it.
    Undeclared,
    Standard(&'static Encoding),
    Dos(&'static TableType),
    Rare(&'static str),
    /// A name that is not known. Only ASCII can be read.
    Unknown(String),
}

/// The text of one cell.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    /// Whether the cell ends in the middle of a character, which is left out.
    pub is_cut: bool,
}

impl CodePage {
    /// The code page for a number or a name, as `.cpg` files spell them: `1252`, `OEM 866`, `88591`, `UTF-8`.
    pub fn named(name: &str) -> Self {
        let upper = name.to_ascii_uppercase();
        if let Some(byte) = upper.strip_prefix("LDID/").and_then(|byte| byte.parse().ok()) {
            return of_language_byte(byte).and_then(Self::numbered).unwrap_or(Self::Undeclared);
        }
        let prefixes = ["ANSI", "OEM", "CP", "IBM", "DOS", "WINDOWS", "ISO"];
        let bare = prefixes.iter().find_map(|prefix| upper.strip_prefix(prefix)).unwrap_or(&upper);
        let bare = bare.trim_start_matches([' ', '-', '_']);
        if matches!(bare, "" | "SYSTEM") {
            return Self::Undeclared;
        }
        let by_label = || for_label(name).or_else(|| for_label(&format!("iso{bare}")));
        let by_number = bare.parse().ok().and_then(Self::numbered);
        by_number.or_else(|| by_label().map(Self::Standard)).unwrap_or_else(|| Self::Unknown(name.to_owned()))
    }

    fn numbered(number: u16) -> Option<Self> {
        let standard = codepage::to_encoding_no_replacement(number).map(Self::Standard);
        let dos = DECODING_TABLE_CP_MAP.get(&number).map(Self::Dos);
        let rare = RARE_PAGES.iter().find(|(page, _)| *page == number).map(|(_, characters)| Self::Rare(characters));
        standard.or(dos).or(rare)
    }

    /// Decodes one cell or field name. The error says what is wrong with it, and the cure.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Decoded<'a>, String> {
        let whole = |text: Cow<'a, str>| Decoded { text, is_cut: false };
        if bytes.is_ascii() {
            return Ok(whole(String::from_utf8_lossy(bytes)));
        }
        let decoded = match self {
            Self::Undeclared => decode_standard(detect(bytes), bytes),
            Self::Standard(encoding) => decode_standard(encoding, bytes),
            Self::Dos(table) => table.decode_string_checked(bytes).map(|text| whole(text.into())),
            Self::Rare(characters) => Some(whole(bytes.iter().map(|&byte| decode_rare(characters, byte)).collect())),
            Self::Unknown(name) => {
                return Err(format!("is in the unknown code page {}; export the layer as UTF-8", excerpt(name)));
            }
        };
        decoded.ok_or_else(|| "is not in the declared encoding; name the right one in the .cpg".to_owned())
    }
}

/// Writers cut text to the field's width in bytes, so a cell may end in the middle of a character.
fn decode_standard<'a>(encoding: &'static Encoding, bytes: &[u8]) -> Option<Decoded<'a>> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len())?);
    let mut feed = |bytes, is_last| decoder.decode_to_string_without_replacement(bytes, &mut text, is_last).0;
    if feed(bytes, false) != DecoderResult::InputEmpty {
        return None;
    }
    let is_cut = feed(&[], true) != DecoderResult::InputEmpty;
    Some(Decoded { text: text.into(), is_cut })
}

fn decode_rare(characters: &str, byte: u8) -> char {
    match usize::from(byte).checked_sub(0x80) {
        Some(index) => characters.chars().nth(index).unwrap_or(DECODING_TABLE_CP437[index]),
        None => char::from(byte),
    }
}
