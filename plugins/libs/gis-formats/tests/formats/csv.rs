//! Reading CSV.

use crs::Crs;
use gis_formats::FieldKind::{Boolean, Date, DateTime, Integer, Real, Text};
use gis_formats::{MemoryFiles, ReadOptions};

use crate::support::*;

fn csv(content: impl Into<Vec<u8>>) -> MemoryFiles {
    MemoryFiles::new("places.csv", content)
}

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    let plain = "name,lon,lat\nZoë,13.5,52\n\"a, \"\"b\"\"\",-1,2.25\n";
    let clean = read(plain);
    assert_eq!(clean.geometries(), ["Point 13.5 52", "Point -1 2.25"]);
    assert_eq!((clean.crs.as_deref(), &*clean.rows[1].values["name"]), (Some("EPSG:4326"), "a, \"b\""));
    let delimited = |delimiter: &str| plain.replace(',', delimiter).replace(&format!("a{delimiter}"), "a,");
    let saved: [Vec<u8>; 10] = [
        format!("```csv\n{plain}```\n").into(),
        format!("```\n{plain}```").into(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).into(),
        plain.replace('\n', "\r").into(),
        plain.trim_end().into(),
        plain.replace('\n', ",,\n\n,,,,\n").into(),
        delimited(";").into(),
        format!("sep=;\n{}", delimited(";")).into(),
        format!("\nShelters of Zürich,,\n\n{plain}").into(),
        format!("\u{feff}{}", delimited("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for file in saved {
        let table = read(&*file);
        assert_eq!((&table.fields, &table.rows), (&clean.fields, &clean.rows), "{}", file.escape_ascii());
    }
}

#[test]
fn the_plain_csv_of_a_western_excel_is_read_with_a_warning() {
    let names =
        "Zoë|café|Ærø|Åland|Peñón|São João|Straße|Þórshöfn|ÉCOLE|à|5 €|20°|12 m²|µg/l|½|O’Neil|a – b|“x”|Œuvre|nº 3";
    let plain = names.split('|').fold("Höhe;lon;lat\n".to_owned(), |file, name| file + name + ";1;2\n");
    let (clean, table) = (read(&*plain), read(encoding_rs::WINDOWS_1252.encode(&plain).0));
    assert_eq!((&table.fields, &table.rows), (&clean.fields, &clean.rows));
    assert!(matches!(&table.warnings[..], [only] if only.contains("Windows-1252")), "{:?}", table.warnings);
}

#[test]
fn a_type_holds_every_value_of_its_column_exactly() {
    let table = read(
        "code,big,mixed,huge,ratio,open,day,time,none,x,y\n\
         007,9007199254740993,9007199254740993,12345678901234567890,1,TRUE,2024-02-29,2024-02-29 10:30,,1,2\n\
         12,-1,0.5,1,0.50,False,,2024-02-29T10:30:00,,NA,NA\n",
    );
    let kinds = Vec::from_iter(table.fields.iter().map(|field| field.kind));
    assert_eq!(kinds, [Text, Integer, Text, Text, Real, Boolean, Date, DateTime, Text, Integer, Integer]);
    assert_eq!([&table.rows[0].values["code"], &table.rows[0].values["big"]], ["007", "9007199254740993"]);
    assert_eq!((table.geometries(), table.crs), (vec!["Point 1 2".into(), "null".into()], None));
}

#[test]
fn decimal_commas_count_where_the_coordinates_have_them() {
    let table = read("Longitude;Latitude;depth;people\n13,5;52,25;1,5;1.234\n");
    assert_eq!(table.geometries(), ["Point 13.5 52.25"]);
    assert_eq!(table.kinds()[2..], [("depth", Real), ("people", Text)]);
    assert_eq!(read("lon;lat;lanes\n13.5;52;1,2\n").kinds()[2], ("lanes", Text));
    assert_refused("x,y\n\"512,345\",1\n", "the x \"512,345\" is not a number");
}

#[test]
fn line_breaks_in_quotes_do_not_start_a_row_at_any_cut() {
    let file = format!("note;lon;lat\n{}", "\"one\nfalse;9;9\n\"\"two\"\"\";1;2\n".repeat(9));
    let whole = read(&*file);
    assert_eq!(whole.geometries(), ["Point 1 2"; 9]);
    assert_eq!(whole.rows[8].values["note"], "one\nfalse;9;9\n\"two\"");
    for bytes in 1..40 {
        assert_eq!(read_in_spans(&csv(&*file), &ReadOptions::default(), bytes).unwrap().0.rows, whole.rows);
    }
    let plain = csv(format!("lon,lat\r\n{}", "1.5,2\r\n".repeat(50)));
    assert_eq!(read_in_spans(&plain, &ReadOptions::default(), 30).unwrap().1, 0);
}

#[test]
fn wkt_gives_any_geometry() {
    for (text, expected) in [
        ("POINT EMPTY", "null"),
        ("point(1 2)", "Point 1 2"),
        ("POINT(1 2 3)", "Point 1 2 3"),
        ("POINT M (1 2 3)", "Point 1 2"),
        ("MULTIPOINT ((1 2))", "MultiPoint 1 2"),
        ("LINESTRING ZM (0 0 1 9, 1 1 2 9)", "LineString 0 0 1, 1 1 2"),
        ("MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)))", "MultiPolygon 0 0, 1 0, 1 1"),
        ("GEOMETRYCOLLECTION (LINESTRING (0 0, 1 1), POINT (1 2))", "GeometryCollection 1 2 | 0 0, 1 1"),
    ] {
        let table = read(format!("id,WKT\n1,\"{text}\"\n"));
        assert_eq!((table.geometries(), table.kinds()), (vec![expected.into()], vec![("id", Integer)]));
    }
    assert_eq!(read("geom\nSRID=3035;POINT(1 2)\n").crs.as_deref(), Some("EPSG:3035"));
    assert_eq!(read("shape,lng,lat\npoint of light,1,2\n").geometries(), ["Point 1 2"]);
}

#[test]
fn other_columns_and_systems_can_be_chosen() {
    let files = csv("from_lon,from_lat,e,n\n1,2,500000,10\n");
    let choose = |columns: &str, crs| {
        read_with(&files, &ReadOptions { geometry_property: Some(columns.into()), crs, ..ReadOptions::default() })
    };
    assert_eq!(choose("from_lon,from_lat", None).unwrap().crs.as_deref(), Some("EPSG:4326"));
    assert_eq!(choose("E, N", Some(Crs::epsg(32632))).unwrap().geometries(), ["Point 500000 10"]);
    assert_error(choose("e,up", None), r#""e,up" is not one, two or three of its columns ["from_lon", "#);
    assert_error(read_files(&files), r#"places.csv: none of its columns ["from_lon", "from_lat", "e", "n"] holds"#);
}

#[test]
fn a_header_alone_is_an_empty_layer_and_names_are_made_distinct() {
    let table = read(",a,a,lon,lat");
    assert_eq!(Vec::from_iter(table.fields.iter().map(|field| &field.name)), ["field_1", "a", "a.2", "lon", "lat"]);
    assert!(table.rows.is_empty());
}

#[test]
fn bad_rows_are_refused_with_their_line() {
    for (rows, message) in [
        (&b"a,1,2\nb,1,2,3\n"[..], "line 3, column 1: this row has 4 cells, but the header names 3"),
        (b"a,1,2\nb,1", "line 3, column 1: the file ends inside this row"),
        (b"\"a,1,2\nb,1,2\n", "line 2, column 1: a quote in this row is never closed"),
        (b"a,1,2\n```\nThat is all.\n", "line 3, column 1: this line is a Markdown fence"),
        (b"a,1,\n", "line 2, column 1: the lat \"\" is not a number"),
        (b"a,1,inf\n", "line 2, column 1: the lat \"inf\" is not a number"),
        (b"a,52,113\n", "line 2, column 1: no place has the longitude 52 and the latitude 113"),
        (b"\xCC\xEE\xF1\xEA\xE2\xE0,1,2\n", "line 2, column 1: this text looks like windows-1251"),
    ] {
        assert_error(read_files(&csv([b"name,lon,lat\n", rows].concat())), &format!("places.csv: {message}"));
    }
    assert_refused("lon,longitude,lat\n1,2,3\n", "could be its coordinates");
    for text in ["POINT (1", "POINT (1 2) POINT (3 4)", "CIRCLE (1 2)", &"GEOMETRYCOLLECTION(".repeat(5000)] {
        let error = read_in_spans(&csv(format!("wkt\n{text}\n")), &ReadOptions::default(), u64::MAX).unwrap_err();
        assert!(error.to_string().contains("is not WKT"), "{error}");
    }
    assert_refused("wkt\nPOINT (1e999 2)\n", "not a finite number");
}
