//! What only Parquet has: its many types, nested columns and checksums.

use crs::AxisOrder;
use geometry::GeometryRef;
use gis_formats::FieldKind::{Boolean, Date, DateTime, Integer, Json, Real, Text, ZonedDateTime};
use gis_formats::{Field, Layer, LayerWriter, MemoryFiles, ReadOptions, Schema, Value};
use taskbag_clipper::{Bounds, Point};

use crate::binary::seed;
use crate::support::*;

#[test]
fn typed_and_nested_columns_lose_nothing() {
    let table = read(seed("types.parquet"));
    assert_eq!(table.crs.as_deref(), Some("EPSG:4326"));
    assert_eq!(table.geometries(), ["Point 1 2 3", "null"]);
    for (name, kind, first, second) in [
        ("day", Date, "1969-12-31", None),
        ("local", DateTime, "1969-12-31T23:59:58.250", None),
        ("instant", ZonedDateTime, "1969-12-31T23:59:58.250Z", None),
        ("time", Text, "23:59:58.250", None),
        ("price", Real, "-12.5", None),
        ("huge", Text, "18446744073709551615", Some("7")),
        ("key", Text, "00000000-0000-0000-0000-0000000000ff", None),
        ("lists", Json, "[[1,null],[],null]", None),
        ("owner", Json, r#"{"name":"a \"b\"","shares":[0.5]}"#, Some(r#"{"name":null,"shares":[]}"#)),
        ("tags", Json, r#"{"k":1,"l":null}"#, Some("{}")),
    ] {
        assert!(table.kinds().contains(&(name, kind)), "{name}");
        let values = [0, 1].map(|row| table.rows[row].values.get(name).map(String::as_str));
        assert_eq!(values, [Some(first), second], "{name}");
    }
}

#[test]
fn a_page_that_fails_its_checksum_is_an_error() {
    let mut bytes = seed("plots.parquet");
    bytes[40] ^= 1;
    assert_refused(bytes, "its column n has a page that fails its checksum");
}

#[test]
fn the_geometry_column_that_is_asked_for_must_be_one() {
    let files = MemoryFiles::new("plots.parquet", seed("plots.parquet"));
    let read =
        |name: &str| read_with(&files, &ReadOptions { geometry_property: Some(name.into()), ..Default::default() });
    assert_error(read("outline"), "no column \"outline\"");
    assert_error(read("name"), "its column name is not geometry");
}

#[test]
fn cutting_a_time_to_microseconds_is_reported() {
    let schema = Schema { fields: vec![Field::new("at", DateTime)], ..Schema::default() };
    let writer = LayerWriter::new("out.parquet", &schema).unwrap();
    let mut part = writer.part().unwrap();
    part.write("", Default::default(), &[Value::Text("2024-02-29T10:30:00.123456789")]).unwrap();
    let written = writer.finish(vec![part.finish().unwrap()]).unwrap();
    assert_eq!(written.warnings, ["out.parquet: times were cut to whole microseconds"]);
}

#[test]
fn a_schema_of_any_depth_is_refused_without_recursion() {
    // In Thrift: the version, and a list of 100,000 groups that each have the name `a` and one child.
    let footer =
        [b"\x15\x02\x19\xFC\xA0\x8D\x06", &b"\x35\x00\x18\x01a\x15\x02\x00".repeat(100_000)[..], b"\0"].concat();
    let file = [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    assert_refused(file, "its columns are nested over 100 deep");
}

#[test]
fn a_row_group_of_nested_columns_is_cut_into_few_spans() {
    let spans = |name: &str| {
        let files = MemoryFiles::new(name, seed(name));
        Layer::open(&files, ReadOptions::default()).unwrap().spans(&files, 1).unwrap().len()
    };
    // Each has 40 rows in two groups.
    assert_eq!([spans("plots.parquet"), spans("plots-geoarrow.parquet")], [40, 8]);
}

/// A file of one row group, with a multipoint and some values in each row.
fn row_group<'a>(fields: Vec<Field>, rows: impl Iterator<Item = (Vec<Point>, Vec<Value<'a>>)>) -> MemoryFiles {
    let writer = LayerWriter::new("out.parquet", &Schema { fields, ..Schema::default() }).unwrap();
    let mut part = writer.part().unwrap();
    for (points, values) in rows {
        part.write("", GeometryRef { points: &points, ..GeometryRef::default() }, &values).unwrap();
    }
    MemoryFiles::new("out.parquet", writer.finish(vec![part.finish().unwrap()]).unwrap().main.read().unwrap())
}

#[test]
fn columns_of_several_pages_come_back_with_their_nulls() {
    let texts = Vec::from_iter((0..3_000).map(|number| format!("{number:x>200}")));
    let values = |row: usize| {
        let all = [Value::Text(&texts[row % 300]), Value::Text(&texts[row]), Value::Boolean(row.is_multiple_of(3))];
        Vec::from_iter(
            all.into_iter().zip(5..).map(|(value, gap)| if row.is_multiple_of(gap) { Value::Null } else { value }),
        )
    };
    let names = ["repeated", "distinct", "open"];
    let fields = [Text, Text, Boolean, Integer].into_iter().zip(names.into_iter().chain(["none"]));
    let rows = (0..texts.len()).map(|row| (vec![[row as f64, 0.5]], [values(row), vec![Value::Null]].concat()));
    let files = row_group(fields.map(|(kind, name)| Field::new(name, kind)).collect(), rows);
    let (table, _) = read_in_spans(&files, &ReadOptions::default(), 400_000).unwrap();
    assert_eq!(table.rows.len(), texts.len());
    for (index, row) in table.rows.into_iter().enumerate() {
        let present = names.into_iter().zip(values(index)).filter(|(_, value)| *value != Value::Null);
        assert_eq!(row.values, present.map(|(name, value)| (name.to_owned(), value.to_string())).collect());
        assert_eq!(row.geometry.points, [[index as f64, 0.5]]);
    }
}

#[test]
fn a_row_group_that_may_be_one_large_page_is_not_cut() {
    assert_eq!(spans_of_row_group(4, 90_000), 1);
}

#[test]
fn a_span_of_a_row_group_has_several_pages() {
    assert_eq!(spans_of_row_group(8_000, 45), 2);
}

/// How finely a row group can be cut that has this many rows, of this many points each.
fn spans_of_row_group(rows: usize, points: usize) -> usize {
    let files = row_group(Vec::new(), (0..rows).map(|_| (vec![[1.0, 2.0]; points], Vec::new())));
    Layer::open(&files, ReadOptions::default()).unwrap().spans(&files, 1).unwrap().len()
}

#[test]
fn a_file_declares_its_extent_unless_its_axes_are_swapped() {
    let files = row_group(Vec::new(), [vec![[-0.1, 7.0]], vec![], vec![[3.0, 5.0]]].into_iter().map(|at| (at, vec![])));
    let extent = |axis_order| {
        Layer::open(&files, ReadOptions { axis_order, ..ReadOptions::default() }).unwrap().declared_extent()
    };
    let (declared, exact) = (extent(None).unwrap().bounds(), Bounds::of(&[[-0.1, 5.0], [3.0, 7.0]]));
    assert!(declared.contains(exact) && Bounds::of(&[[-0.11, 4.99], [3.01, 7.01]]).contains(declared));
    assert_eq!(extent(Some(AxisOrder::NorthEast)), None);
}
