//! What is written as GML, GeoJSON, a Shapefile or CSV can be read back.

use crs::Crs;
use geometry::Geometry;
use gis_formats::FieldKind::{self, Binary, Boolean, Date, DateTime, Integer, Real, Text, ZonedDateTime};
use gis_formats::{Field, Files, LayerWriter, MemoryFiles, OutputFormat, Schema, Value, Values};
use serde_json::json;
use taskbag_clipper::{Shape, signed_area};

use crate::support::*;

fn schema(fields: &[(&str, FieldKind)], crs: Option<Crs>) -> Schema {
    Schema { fields: fields.iter().map(|&(name, kind)| Field::new(name, kind)).collect(), crs, ..Schema::default() }
}

/// A file of `count` features that are alike.
fn write(name: &str, schema: &Schema, count: usize, shape: &Shape, values: &[&str]) -> Result<MemoryFiles, String> {
    let feature = (Geometry::from(shape.clone()), values.iter().copied().map(Value::Text).collect());
    write_layer(name, schema, &vec![feature; count])
}

fn write_geometries(name: &str, texts: &[&str]) -> Result<MemoryFiles, String> {
    let features = Vec::from_iter(texts.iter().map(|text| (from_wkt(text), Vec::new())));
    write_layer(name, &schema(&[], Some(Crs::wgs84())), &features)
}

fn text_of(files: Result<MemoryFiles, String>) -> String {
    std::io::read_to_string(files.unwrap().open().unwrap()).unwrap()
}

#[test]
fn coordinates_values_and_types_come_back_unchanged() {
    let shape = Shape::from_ring([[0.1 + 0.2, -1e-300], [179.999_999_999_999_97, 1.0 / 3.0], [5e-324, 89.0]]);
    let fields = [("a", Text), ("b", Text), ("c", Integer), ("d", Real), ("größe", Boolean)];
    let values = [" <&>\"]]>\r\n\té😀", "00742", "-9223372036854775808", "1.50", "true"];
    let schema = schema(&fields, Some(Crs::wgs84()));
    for name in ["out.gml", "2 o'clock & <b>.GML", "out.geojson"] {
        let table = read_files(&write(name, &schema, 3, &shape, &values).unwrap()).unwrap();
        assert_eq!((table.kinds(), table.crs.as_deref()), (fields.into(), Some("EPSG:4326")), "{name}");
        assert_eq!((&table.rows[2].geometry.polygons, &table.warnings), (&shape, &vec![]));
        assert_eq!(Vec::from_iter(table.rows[2].values.values()), values);
        assert!(read_files(&write(name, &schema, 0, &shape, &[]).unwrap()).unwrap().rows.is_empty());
    }
}

/// A value of each kind, as a format with types gives it.
fn typed_values() -> Vec<(&'static str, FieldKind, Value<'static>)> {
    let spelled = [
        ("a", Boolean, "false"),
        ("b", Integer, "9007199254740993"),
        ("c", Real, "2"),
        ("d", Real, "-1.2345678901234567e-300"),
        ("e", Date, "1969-02-28"),
        ("f", Text, "Łódź"),
        ("g", DateTime, "2024-02-29T10:30:00.250"),
        ("h", ZonedDateTime, "2024-02-29T10:30:00-03:30"),
    ];
    spelled.into_iter().map(|(name, kind, text)| (name, kind, Value::Text(text).cast(kind).unwrap())).collect()
}

#[test]
fn typed_values_and_nulls_survive_every_format() {
    let typed = typed_values();
    let schema = schema(&Vec::from_iter(typed.iter().map(|&(name, kind, _)| (name, kind))), Some(Crs::epsg(3035)));
    let values = Vec::from_iter(typed.iter().map(|&(.., value)| value));
    let features = [(Geometry::default(), vec![Value::Null; typed.len()]), (from_wkt("POINT (1 2)"), values)];
    for name in ["out.gml", "out.geojson", "out.shp"] {
        let table = read_files(&write_layer(name, &schema, &features).unwrap()).unwrap();
        assert!(Crs::parse(table.crs.as_ref().unwrap()).same_as(&Crs::epsg(3035)), "{name}");
        assert_eq!((table.geometries(), table.rows[0].pairs()), (vec!["null".into(), "Point 1 2".into()], vec![]));
        for (&(field, kind, value), found) in typed.iter().zip(&table.fields) {
            let is_lacking = name == "out.shp" && matches!(kind, DateTime | ZonedDateTime);
            assert_eq!(found, &Field::new(field, if is_lacking { Text } else { kind }), "{name}");
            assert_eq!(Value::Text(&table.rows[1].values[field]).cast(kind), Some(value), "{name}");
        }
    }
}

#[test]
fn packed_values_unpack_as_they_were() {
    let typed = typed_values().into_iter().map(|(.., value)| value).chain([Value::Binary(b"\0\xFF"), Value::Text("")]);
    let (numbered, mut packed) = (Vec::from_iter((120..).zip(typed)), Values::default());
    packed.push(0, Value::Null);
    numbered.iter().for_each(|&(field, value)| packed.push(field, value));
    assert_eq!(format!("{:?}", Vec::from_iter(Values::decode(packed.as_bytes()))), format!("{numbered:?}"));
}

#[test]
fn every_type_of_geometry_comes_back_from_gml_and_geojson() {
    let texts = [
        "POINT (1 2)",
        "POINT Z (1 2 3)",
        "MULTIPOINT ((1 2))",
        "LINESTRING Z (0 0 1, 1 2 2, 0 0 3)",
        "MULTILINESTRING ((0 0, 1 2), (3 4, 5 6))",
        "POLYGON Z ((0 0 1, 9 0 2, 9 9 3, 0 0 1), (5 1 4, 8 4 5, 8 1 6, 5 1 4))",
        "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)))",
        "GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, 1 2), POLYGON ((0 0, 1 0, 1 1, 0 0)))",
        "POINT EMPTY",
    ];
    for name in ["out.gml", "out.geojson"] {
        let table = read_files(&write_geometries(name, &texts).unwrap()).unwrap();
        assert_eq!(table.geometries(), texts.map(|text| describe(&from_wkt(text))), "{name}");
    }
}

#[test]
fn a_shapefile_takes_the_one_type_that_holds_all_its_geometries() {
    let cases: [(&[&str], &[&str]); 5] = [
        (&[], &[]),
        (&["POINT (1 2)", "POINT EMPTY", "POINT Z (3 4 5)"], &["Point 1 2 0", "null", "Point 3 4 5"]),
        (
            &["POINT (1 2)", "POINT (1 2)", "MULTIPOINT (3 4, 5 6)"],
            &["MultiPoint 1 2", "MultiPoint 1 2", "MultiPoint 3 4 | 5 6"],
        ),
        (
            &["LINESTRING (0 0, 1 2)", "POINT EMPTY", "MULTILINESTRING Z ((0 0 1, 1 2 2), (3 4 3, 5 6 4))"],
            &["LineString 0 0 0, 1 2 0", "null", "MultiLineString 0 0 1, 1 2 2 | 3 4 3, 5 6 4"],
        ),
        (
            &["POLYGON Z ((0 0 1, 9 0 2, 9 9 3, 0 0 1), (5 1 4, 8 1 6, 8 4 5, 5 1 4))"; 3],
            &["Polygon 0 0 1, 9 9 3, 9 0 2 | 5 1 4, 8 1 6, 8 4 5"; 3],
        ),
    ];
    for (texts, expected) in cases {
        let files = write_geometries("out.shp", texts).unwrap();
        let table = read_files(&files).unwrap();
        assert_eq!(
            (table.geometries(), table.kinds()),
            (Vec::from_iter(expected.iter().map(|&text| text.into())), vec![("FID", Integer)])
        );
        let mut shp = Vec::new();
        files.open().unwrap().read_to_end(&mut shp).unwrap();
        assert_eq!(shp[24..28], (shp.len() as u32 / 2).to_be_bytes());
    }
}

#[test]
fn what_a_shapefile_cannot_hold_is_refused_with_a_format_that_can() {
    let with_value = |kind, text: &str| write("out.shp", &schema(&[("a", kind)], None), 1, &rectangle(), &[text]);
    assert!(with_value(Text, &"é".repeat(127)).is_ok());
    for (result, message) in [
        (with_value(Text, &"é".repeat(128)), "out.shp: feature 1: a value of a takes 256 bytes"),
        (with_value(Real, "Infinity"), "a value of a is infinite"),
        (
            write_geometries("out.shp", &["POINT (1 2)", "POINT (1 2)", "LINESTRING (0 0, 1 1)"]),
            "not Point, LineString",
        ),
        (write_geometries("out.shp", &["GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, 1 1))"]), "it mixes points"),
        (write("out.shp", &schema(&[("a", Text); 256], None), 0, &rectangle(), &[]), "holds 255 fields, not 256"),
    ] {
        let error = result.unwrap_err();
        assert!(error.contains(message) && error.ends_with("write a GeoPackage"), "{error}");
    }
    assert_eq!(
        with_value(Integer, "1.5").unwrap_err(),
        "out.shp: feature 1: \"1.5\" is not a value for the integer field a"
    );
}

#[test]
fn a_name_that_a_format_forbids_is_changed_and_reported() {
    let renamed = |file: &str, names: &[&str]| {
        let schema = schema(&Vec::from_iter(names.iter().map(|&name| (name, Text))), None);
        let table = read_files(&write(file, &schema, 1, &rectangle(), names).unwrap()).unwrap();
        let renamed = LayerWriter::new(file, &schema).unwrap().renamed();
        assert!(renamed.iter().all(|each| table.rows[0].values[&each.to] == each.from));
        Vec::from_iter(renamed.into_iter().map(|each| each.to))
    };
    assert_eq!(renamed("out.gml", &["a b", "A_b", "1990", "boundedBy"]), ["a_b_2", "_1990", "boundedBy_2"]);
    let long = ["population_1990", "population_2000", "Population", "größenklasse", "a.b"];
    assert_eq!(renamed("out.shp", &long), ["populati_2", "populati_3", "größenkl", "a_b"]);
}

#[test]
fn a_csv_is_the_table_alone_and_no_cell_is_a_formula() {
    let schema = schema(&[("=name", Text), ("depth", Real), ("open", Boolean), ("key", Binary)], None);
    let row = |name| {
        (from_wkt("POINT (1 2)"), vec![name, Value::Text("-2,50"), Value::Text("TRUE"), Value::Binary(b"\x0A\xFF")])
    };
    let names = [Value::Text("a \"b\",\nc"), Value::Text(" @SUM(A1)"), Value::Null];
    let expected = "\u{feff}'=name,depth,open,key\r\n\"a \"\"b\"\",\nc\",-2.50,true,0AFF\r\n' @SUM(A1),-2.50,true,0AFF\r\n,-2.50,true,0AFF\r\n";
    assert_eq!(text_of(write_layer("out.csv", &schema, &names.map(row))), expected);
}

#[test]
fn the_schema_of_gml_declares_the_types_that_were_written() {
    for (texts, expected) in [
        (["LINESTRING (0 0, 1 1)"; 2], "gml:CurvePropertyType"),
        (["LINESTRING (0 0, 1 1)", "MULTILINESTRING ((0 0, 1 1))"], "gml:GeometryPropertyType"),
        (["LINESTRING Z (0 0 0, 1 1 1)", "MULTILINESTRING ((0 0, 1 1))"], "gml:GeometryPropertyType"),
    ] {
        let files = write_geometries("out.gml", &texts).unwrap();
        let schema = std::io::read_to_string(files.companion("xsd").unwrap().unwrap()).unwrap();
        assert!(schema.contains(expected), "{texts:?}");
    }
}

#[test]
fn gml_follows_the_axis_order_of_its_urn() {
    let file = text_of(write("out.gml", &schema(&[], Some(Crs::epsg(3035))), 1, &rectangle(), &[]));
    assert!(file.contains("urn:ogc:def:crs:EPSG::3035") && file.contains(">0 0 0 4 2 4 2 0 0 0<"), "{file}");
}

#[test]
fn gml_gives_long_coordinates_an_exponent() {
    let shape = Shape::from_ring([[-1.234_567_890_123_45, 0.1 + 0.2], [9.0, 0.0], [9.0, 1.234_567_890_123_456_7e30]]);
    let file = text_of(write("out.gml", &schema(&[], None), 1, &shape, &[]));
    assert!(file.contains(">-1.23456789012345 0.30000000000000004e0 9 0 9 "), "{file}");
    assert_eq!(read(file).rows[0].geometry.polygons, shape);
}

#[test]
fn gml_refuses_the_characters_that_xml_forbids() {
    let error = write("out.gml", &schema(&[("a b", Text)], None), 1, &rectangle(), &["\x07"]).unwrap_err();
    assert!(error.starts_with("out.gml: feature 1: a value of a_b holds '\\u{7}'"), "{error}");
}

#[test]
fn geojson_has_shells_anticlockwise_and_names_any_system_but_wgs84() {
    let square = |half: f64| [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]].map(|[x, y]| [x * half, y * half]);
    let shape = Shape::from_polygons([[square(2.0), square(1.0)]]);
    for (code, name) in [(4326, json!(null)), (3035, json!("urn:ogc:def:crs:EPSG::3035"))] {
        let schema = schema(&[("code", Integer), ("none", Real)], Some(Crs::epsg(code)));
        let file: serde_json::Value = text_of(write("out.json", &schema, 1, &shape, &["007", ""])).parse().unwrap();
        assert_eq!(file["crs"]["properties"]["name"], name);
        assert_eq!(file["features"][0]["properties"], json!({"code": "007", "none": null}));
        let [shell, hole]: [Vec<[f64; 2]>; 2] =
            serde_json::from_value(file["features"][0]["geometry"]["coordinates"][0].clone()).unwrap();
        assert_eq!((signed_area(&shell), signed_area(&hole), shell[0]), (16.0, -4.0, shell[4]));
    }
}

#[test]
fn infinity_is_written_as_each_format_allows() {
    for (name, expected) in [("out.gml", "<tb:a>-INF</tb:a>"), ("out.geojson", r#""a":"-Infinity""#)] {
        let file = write(name, &schema(&[("a", Real)], Some(Crs::wgs84())), 1, &rectangle(), &["-Infinity"]);
        assert!(text_of(file).contains(expected), "{name}");
    }
}

#[test]
fn other_extensions_and_unknown_systems_are_refused() {
    assert!(OutputFormat::of("out.kml").is_err());
    assert!(LayerWriter::new("out.json", &schema(&[], Some(Crs::parse("site grid")))).is_err());
    assert!(LayerWriter::new("out.json", &schema(&[], None)).is_err());
}
