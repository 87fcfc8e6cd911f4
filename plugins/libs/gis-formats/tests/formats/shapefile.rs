//! Reading Shapefiles.

use gis_formats::FieldKind::{Boolean, Date, Integer, Real, Text};
use gis_formats::{MemoryFiles, Skip};
use taskbag_clipper::Point;

use crate::support::*;

fn clockwise(min: f64, max: f64) -> Vec<Point> {
    vec![[min, min], [min, max], [max, max], [max, min], [min, min]]
}

fn anticlockwise(min: f64, max: f64) -> Vec<Point> {
    clockwise(min, max).into_iter().rev().collect()
}

fn polygon_record(rings: &[Vec<Point>]) -> Vec<u8> {
    let points = rings.concat();
    let starts = (0..rings.len()).map(|ring| rings[..ring].concat().len());
    let integers = [5, 0, 0, 0, 0, 0, 0, 0, 0, rings.len(), points.len()].into_iter().chain(starts);
    let coordinates = points.as_flattened().iter().flat_map(|number| number.to_le_bytes());
    integers.flat_map(|integer| (integer as u32).to_le_bytes()).chain(coordinates).collect()
}

/// A `.shp` and its `.shx`.
pub fn shapes(records: &[Vec<u8>]) -> (Vec<u8>, Vec<u8>) {
    let words = |bytes: usize| (bytes as u32 / 2).to_be_bytes();
    let mut shp = [&9994u32.to_be_bytes()[..], &[0; 96]].concat();
    let mut shx = shp.clone();
    for (number, record) in (1u32..).zip(records) {
        shx.extend([words(shp.len()), words(record.len())].concat());
        shp.extend([&number.to_be_bytes()[..], &words(record.len()), record].concat());
    }
    for file in [&mut shp, &mut shx] {
        let length = words(file.len());
        file[24..28].copy_from_slice(&length);
    }
    (shp, shx)
}

/// A `.dbf`, from each column's name, type, width and decimals.
fn table(columns: &[(&str, u8, u8, u8)], rows: &[&[u8]]) -> Vec<u8> {
    let sizes = [33 + 32 * columns.len(), rows[0].len()].map(|bytes| (bytes as u16).to_le_bytes());
    let mut dbf = [&[3, 0, 0, 0, rows.len() as u8, 0, 0, 0][..], &sizes.concat(), &[0; 20]].concat();
    for &(name, kind, width, decimals) in columns {
        dbf.extend([format!("{name:\0<11}").as_bytes(), &[kind, 0, 0, 0, 0, width, decimals], &[0; 14]].concat());
    }
    [dbf, vec![b'\r'], rows.concat()].concat()
}

pub fn square_record() -> Vec<u8> {
    polygon_record(&[clockwise(0.0, 2.0)])
}

fn layer(records: &[Vec<u8>]) -> MemoryFiles {
    let (shp, shx) = shapes(records);
    MemoryFiles::new("layer.shp", shp).with("shx", shx)
}

#[test]
fn each_hole_goes_to_the_smallest_shell_around_it() {
    let rings = [
        anticlockwise(4.0, 5.0),
        clockwise(0.0, 10.0),
        anticlockwise(1.0, 9.0),
        clockwise(3.0, 6.0),
        anticlockwise(20.0, 22.0),
    ];
    let table = read_files(&layer(&[polygon_record(&rings)])).unwrap();
    assert_eq!(
        Vec::from_iter(table.rows[0].geometry.polygons.view().polygons().map(|polygon| polygon.area())),
        [36.0, 8.0, 4.0]
    );
    assert!(table.warnings[0].contains("its .dbf is missing"));
}

#[test]
fn nesting_decides_whatever_the_order_and_direction_of_the_rings() {
    let sides = [(0.0, 10.0), (1.0, 9.0), (3.0, 6.0), (4.0, 5.0), (20.0, 22.0)];
    let mut records = Vec::new();
    for directions in 0..1 << sides.len() {
        let ring = |(index, &(min, max)): (usize, &(f64, f64))| {
            if directions >> index & 1 == 0 { clockwise(min, max) } else { anticlockwise(min, max) }
        };
        let mut rings = Vec::from_iter(sides.iter().enumerate().map(ring));
        for _ in 0..sides.len() {
            rings.rotate_left(1);
            records.push(polygon_record(&rings));
            records.push(polygon_record(&Vec::from_iter(rings.iter().rev().cloned())));
        }
    }
    for row in read_files(&layer(&records)).unwrap().rows {
        let mut areas = Vec::from_iter(row.geometry.polygons.view().polygons().map(|polygon| polygon.area()));
        areas.sort_by(f64::total_cmp);
        assert_eq!(areas, [4.0, 8.0, 36.0], "record {}", row.id);
    }
}

#[test]
fn a_ring_is_a_hole_only_if_it_is_inside_or_marked_as_one() {
    let corner = vec![[0.0, 0.0], [0.0, 4.0], [4.0, 0.0], [0.0, 0.0]];
    let touching = vec![[0.0, 0.0], [1.0, 2.0], [2.0, 1.0], [0.0, 0.0]];
    for (rings, polygons) in [
        ([corner.clone(), anticlockwise(2.0, 3.0)], 2),
        ([corner, touching], 1),
        ([clockwise(0.0, 4.0), clockwise(3.0, 5.0)], 2),
        ([clockwise(0.0, 4.0), clockwise(0.0, 4.0)], 2),
        ([clockwise(0.0, 4.0), anticlockwise(3.0, 5.0)], 1),
    ] {
        let table = read_files(&layer(&[polygon_record(&rings)])).unwrap();
        assert_eq!(table.rows[0].geometry.polygons.view().polygons().len(), polygons, "{rings:?}");
    }
}

#[test]
fn a_clockwise_ring_among_many_marked_holes_is_a_nested_shell() {
    let areas = |marked_holes: u8| {
        let mut rings = vec![clockwise(0.0, 100.0), clockwise(50.0, 60.0), anticlockwise(51.0, 53.0)];
        rings.extend((1..marked_holes).map(|hole| f64::from(hole) * 2.0).map(|min| anticlockwise(min, min + 1.0)));
        let table = read_files(&layer(&[polygon_record(&rings)])).unwrap();
        Vec::from_iter(table.rows[0].geometry.polygons.view().polygons().map(|polygon| polygon.area()))
    };
    assert_eq!(areas(10), [10_000.0 - 9.0, 100.0 - 4.0]);
    assert_eq!(areas(9), [10_000.0 - 8.0 - 100.0, 4.0]);
}

#[test]
fn columns_with_the_same_name_keep_their_own_values() {
    let dbf = table(&[("name", b'C', 1, 0); 2], &[b"  b"]);
    assert_eq!(read_files(&layer(&[square_record()]).with("dbf", dbf)).unwrap().rows[0].pairs(), [("name.2", "b")]);
}

#[test]
fn attributes_take_their_types_from_the_table() {
    let columns =
        [("name", b'C', 5, 0), ("trees", b'N', 3, 0), ("price", b'N', 5, 2), ("wet", b'L', 1, 0), ("sold", b'D', 8, 0)];
    let dbf = table(&columns, &[b" 007   12 1.50T20240229", b"      ***     ?00000000"]);
    let table = read_files(&layer(&[square_record(), square_record()]).with("dbf", dbf)).unwrap();
    assert_eq!(table.kinds(), [("name", Text), ("trees", Integer), ("price", Real), ("wet", Boolean), ("sold", Date)]);
    let first = [("name", "007"), ("price", "1.50"), ("sold", "2024-02-29"), ("trees", "12"), ("wet", "true")];
    assert_eq!((table.rows[0].pairs(), table.rows[1].pairs()), (first.into(), vec![]));
}

/// Reads a layer whose one cell is `text`.
fn read_cell(cpg: &str, language_byte: u8, text: &[u8]) -> Result<Table, String> {
    let mut dbf = table(&[("name", b'C', text.len() as u8, 0)], &[&[b" ", text].concat()]);
    dbf[29] = language_byte;
    read_files(&layer(&[square_record()]).with("dbf", dbf).with("cpg", cpg))
}

#[test]
fn the_cpg_gives_the_code_page() {
    for (cpg, text, expected) in [
        ("UTF-8", &b"\xC3\xA9"[..], "é"),
        ("\u{feff}utf8\n", b"\xC3\xA9", "é"),
        ("ANSI 1251\r\n", b"\xE9 ", "й"),
        ("88592", b"\xB3", "ł"),
        ("ISO-8859-15", b"\xA4", "€"),
        ("OEM 850", b"\x9B", "ø"),
        ("CP437", b"\x9B", "¢"),
        ("IBM852", b"\xFC", "Ř"),
        ("SJIS", b"\x93\x8C", "東"),
        ("LDID/201", b"\xE9", "й"),
    ] {
        assert_eq!(read_cell(cpg, 0x03, text).unwrap().rows[0].values["name"], expected, "{cpg}");
    }
}

#[test]
fn the_language_byte_gives_the_code_page_if_there_is_no_cpg() {
    let cases: &[(&[u8], &[u8], &str)] = &[
        (&[0x01, 0x09, 0x0B, 0x0D, 0x0F, 0x11, 0x15, 0x18, 0x19, 0x1B], b"\x86\x8C\xE4", "åîΣ"),
        (&[0x6A, 0x86], b"\x86\x8C\x9B\x9D\xAF\xE4\xF0", "ΗΝδζψϊΏ"),
        (&[0x02, 0x0A, 0x0E, 0x10, 0x12, 0x14, 0x16, 0x1A, 0x1D, 0x25, 0x37], b"\x86\x8C\x9B\x9D\xE4", "åîøØõ"),
        (&[0x1F, 0x22, 0x23, 0x40, 0x64, 0x87], b"\x86\x8C\x9B\x9D\xE4", "ćîŤŁń"),
        (&[0x6B, 0x88], b"\x86\x8C\x9B\x9D\xE4", "åîøØõ"),
        (&[0x24], b"\x86\x8C\x9D\xE4", "ÁÔÙΣ"),
        (&[0x67], b"\x86\x8C\x9B\x9D\xE4", "åðøØΣ"),
        (&[0x1C, 0x6C], b"\x8C\x9D\xE4", "îÙΣ"),
        (&[0x08, 0x17, 0x66], b"\x86\x8C\x9B\x9D\xE4", "åîøØΣ"),
        (&[0x26, 0x65], b"\x86\x8C\x9B\x9D\xAF\xE4\xF0", "ЖМЫЭпфЁ"),
        (&[0x50, 0x7C], b"\xAF\xE4", "ฏไ"),
        (&[0x13, 0x7B], b"\x8E\x52\x90\xEC", "山川"),
        (&[0x4D, 0x7A], b"\xC9\xBD\xB4\xA8", "山川"),
        (&[0x4E, 0x79], b"\xDF\xA3\xF4\xB9", "山川"),
        (&[0x4F, 0x78], b"\xA4\x73\xA4\x74", "山川"),
        (&[0xC8], b"\x8C\x9D\xAF\xE4\xF0", "ŚťŻäđ"),
        (&[0xC9], b"\x8C\x9D\xAF\xE4\xF0", "ЊќЇдр"),
        (&[0x03, 0x58, 0x59], b"\x8C\xE4\xF0", "Œäð"),
        (&[0xCB], b"\xE4\xF0", "δπ"),
        (&[0xCA], b"\x8C\xE4\xF0", "Œäğ"),
        (&[0x7D], b"\xE4\xF0", "הנ"),
        (&[0x7E], b"\x8C\xE4", "Œن"),
        (&[0xCC], b"\xAF\xE4\xF0", "Æäš"),
        (&[0x04], b"\x86\x8C\x9B\x9D\xAF", "ÜåõùØ"),
        (&[0x98], b"\x86\x9D\xE4\xF0", "Üùδπ"),
        (&[0x96], b"\x86\x8C\x9B\x9D\xAF\xE4\xF0", "ЖМЫЭѓдр"),
        (&[0x97], b"\x86\x8C\x9B\x9D\xAF\xE4\xF0", "ÜĆõĚĮšū"),
        (&[0x68], b"\x80\x9E\xE1", "ČŘß"),
        (&[0x69], b"\x9C\xA6\xE1", "Łźß"),
    ];
    for (language_bytes, text, expected) in cases {
        for &byte in *language_bytes {
            assert_eq!(read_cell("", byte, text).unwrap().rows[0].values["name"], *expected, "{byte:#x}");
        }
    }
}

#[test]
fn undeclared_text_reads_as_utf8_or_windows_1252() {
    let names = "é,ü,ß,ñ,Å,à,€ 5,12°,m²,½,Zoë,café,Ærø,Øst,Köln,Gießen,São Paulo,Île-d’Yeu,Besançon,A Coruña,Þórshöfn,Ísafjörður,\
                 Hämeenlinna,Åland,ÄÖÜ,àéè,CÔTE-D'OR,MÜNCHEN,Œuvre,“Süd” – Ost,Tromsø,Città,Nº 1,Šilalé,£10,µg/m³,ÉÈ,Çà";
    for name in names.split(',') {
        for text in [name.as_bytes(), &encoding_rs::WINDOWS_1252.encode(name).0] {
            for language_byte in [0, 0x57] {
                assert_eq!(read_cell("", language_byte, text).unwrap().rows[0].values["name"], name);
            }
        }
    }
}

#[test]
fn text_that_cannot_be_decoded_is_refused() {
    assert_error(read_cell("UTF-8", 0, b"caf\xE9s"), "feature 0: the text of name is not in the declared encoding");
    assert_error(read_cell("klingon", 0, b"caf\xE9"), "the unknown code page \"klingon\"");
    assert_eq!(read_cell("klingon", 0, b"cafe").unwrap().rows[0].values["name"], "cafe");
    let cut = read_cell("UTF-8", 0, b"\xC3\xA9t\xC3").unwrap();
    assert!(cut.rows[0].values["name"] == "ét" && cut.warnings[0].contains("half a character"));
}

/// A record of any type but a point's, from the integers and the numbers that follow its box.
fn record(code: u32, integers: &[u32], numbers: &[f64]) -> Vec<u8> {
    let integers = [&[code][..], &[0; 8], integers].concat().into_iter().flat_map(u32::to_le_bytes);
    integers.chain(numbers.iter().flat_map(|number| number.to_le_bytes())).collect()
}

#[test]
fn every_type_of_shape_is_read_with_its_heights() {
    let point = |code: u8, numbers: &[f64]| [&[code, 0, 0, 0][..], &record(0, &[], numbers)[36..]].concat();
    let square = [0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 0.0, 0.0, 5.0, 6.0, 7.0, 8.0];
    for (content, expected, has_measures) in [
        (point(1, &[1.0, 2.0]), "Point 1 2", false),
        (point(11, &[1.0, 2.0, 3.0, -1e39]), "Point 1 2 3", false),
        (point(21, &[1.0, 2.0, 3.0]), "Point 1 2", true),
        (record(18, &[1], &[1.0, 2.0, 0.0, 0.0, 3.0]), "MultiPoint 1 2 3", false),
        (record(3, &[2, 4, 0, 2], &square[..8]), "MultiLineString 0 0, 0 1 | 1 0, 1 1", false),
        (record(23, &[1, 4, 0], &square), "LineString 0 0, 0 1, 1 0, 1 1", true),
        (record(15, &[1, 4, 0], &square), "Polygon 0 0 5, 0 1 6, 1 0 7, 1 1 8", false),
        (record(31, &[1, 4, 0, 0], &square), "MultiPolygon 0 0 5, 0 1 6, 1 0 7 | 0 1 6, 1 0 7, 1 1 8", false),
        (record(31, &[1, 4, 0, 1], &square), "MultiPolygon 0 0 5, 0 1 6, 1 0 7 | 0 0 5, 1 0 7, 1 1 8", false),
    ] {
        let table = read_files(&layer(&[content]).with("dbf", table(&[], &[b" "]))).unwrap();
        assert_eq!((table.geometries(), !table.warnings.is_empty()), (vec![expected.into()], has_measures));
    }
    assert_error(read_files(&layer(&[record(13, &[1, 4, 0], &square[..8])])), "its shape is damaged");
    assert_error(read_files(&layer(&[record(3, &[2, 4, 3, 1], &square)])), "its shape is damaged");
}

#[test]
fn a_null_shape_keeps_its_values_and_a_deleted_record_is_skipped() {
    let dbf = table(&[("name", b'C', 1, 0)], &[b" a", b"*b"]);
    let rows = read_files(&layer(&[vec![0; 4], square_record()]).with("dbf", dbf)).unwrap().rows;
    assert_eq!((rows[0].skipped, rows[0].pairs(), rows[1].skipped), (None, vec![("name", "a")], Some(Skip::Deleted)));
}

#[test]
fn memos_are_read_from_dbase_and_foxpro_files() {
    let memo_file = |header: &[(usize, u8)], block: &[u8]| {
        let mut file = vec![0; 512];
        header.iter().for_each(|&(offset, byte)| file[offset] = byte);
        [&file, block].concat()
    };
    let with_cell = |version: u8, cell: &[u8]| {
        let blank = vec![b' '; 1 + cell.len()];
        let mut dbf = table(&[("note", b'M', cell.len() as u8, 0)], &[&[b" ", cell].concat(), &blank]);
        dbf[0] = version;
        layer(&[square_record(), square_record()]).with("dbf", dbf)
    };
    for (files, extension, memos) in [
        (with_cell(0x83, b"         1"), "dbt", memo_file(&[], b"long\x1A")),
        (with_cell(0x8B, b"0000000002"), "dbt", memo_file(&[(21, 1)], b"\xFF\xFF\x08\0\x0C\0\0\0long")),
        (with_cell(0x30, b"\x08\0\0\0"), "fpt", memo_file(&[(7, 64)], b"\0\0\0\x01\0\0\0\x04long")),
    ] {
        let rows = read_files(&files.clone().with(extension, &*memos)).unwrap().rows;
        assert_eq!((rows[0].pairs(), rows[1].pairs()), (vec![("note", "long")], vec![]));
        assert_error(read_files(&files.clone().with(extension, &memos[..memos.len() - 1])), "ends early");
        assert!(read_files(&files).unwrap().warnings[0].contains("the memo field note was left out"));
    }
}

#[test]
fn files_that_do_not_fit_together_are_refused() {
    let (shp, shx) = shapes(&[square_record(), square_record()]);
    let files = |shp: &[u8], shx: &[u8]| MemoryFiles::new("layer.shp", shp).with("shx", shx);
    assert_refused(&*shp, "its .shx is missing");
    assert_error(read_files(&files(&shp[..shp.len() - 1], &shx)), "layer.shp: feature 1: its .shp ends early");
    assert_error(read_files(&files(&shp, &shx[..108])), "its .shx ends early");
    assert_error(read_files(&files(&shp, &shx).with("dbf", table(&[], &[b" "]))), "2 shapes, but its .dbf has 1 rows");
    assert_error(read_files(&layer(&[square_record()[..60].to_vec()])), "feature 0: its shape is damaged");
}

#[test]
fn an_empty_prj_is_no_label() {
    let files = layer(&[square_record()]).with("prj", b"\r\n".to_vec());
    assert_eq!(read_files(&files).unwrap().crs, None);
}
