//! Every format as input and output, filters, folders, and a base that is streamed.

use std::fmt::Write;

use geometry::GeometryRef;
use gis_formats::{Field, FieldKind, LayerWriter, Schema, Value};
use overlay::Overlay;
use taskbag_sdk::json;
use taskbag_sdk::testing::{Job, Outcome};

use crate::support::*;

const WELLS: &str = "x,y,depth,open,dug,name\n1,1,12,true,2024-02-29,Łódź\n3,3,40,false,1999-12-31,b\n30,3,7,true,,c\n";

fn wells() -> Job<Overlay> {
    job(&[], &[square(0.0, 0.0, 10.0)]).input("base", "wells.csv", WELLS).option("base-crs", METRES)
}

#[test]
fn typed_values_survive_in_every_format() {
    for extension in ["gpkg", "parquet", "fgb", "shp", "gml"] {
        let first = wells().option("out", format!("out.{extension}")).run().unwrap();
        let again = with_output_as(job(&[], &[square(0.0, 0.0, 2.0)]), "base", extension, &first);
        let (fields, pieces) = read_back(&again.option("op", "clip").run().unwrap());
        let kind = |name: &str| fields.iter().find(|field| field.name == name).unwrap().kind;
        let kinds = [FieldKind::Integer, FieldKind::Boolean, FieldKind::Date];
        assert_eq!(["depth", "open", "dug"].map(kind), kinds, "{extension}");
        assert_eq!(pieces.len(), 1, "{extension}");
        assert_eq!(
            ["depth", "open", "dug", "name"].map(|name| pieces[0].get(name)),
            ["12", "true", "2024-02-29", "Łódź"]
        );
    }
}

#[test]
fn a_csv_gets_the_table_alone() {
    let outcome = wells().option("base-fields", ["name", "depth"]).option("out", "out.csv").run().unwrap();
    let text = str::from_utf8(&outcome.outputs["out"]).unwrap().trim_start_matches('\u{feff}');
    assert_eq!(Vec::from_iter(text.lines()), ["name,depth,base_id,overlay_id", "Łódź,12,1,b1", "b,40,2,b1"]);
}

#[test]
fn renamed_fields_are_listed() {
    let job = wells().input("overlay", "other.csv", "x,y,name\n1,1,z\n").option("overlay-crs", METRES);
    let outcome =
        job.option("overlay-fields", ["name"]).option("add-shares", true).option("out", "out.shp").run().unwrap();
    let renamed = [("name", "name_1"), ("name", "name_2"), ("overlay_share", "overlay_sh")];
    assert_eq!(outcome.result["renamed"], json!(renamed.map(|(from, to)| json!({"from": from, "to": to}))));
    assert_warned(&outcome, "`overlay_share` to `overlay_sh`");
}

#[test]
fn filters_keep_the_features_positions() {
    let outcome = wells().option("base-where", "depth > 20 AND dug < DATE('2000-01-01')").run().unwrap();
    assert_eq!(summary(&outcome), ["2 b1 0"]);
    assert_eq!([&outcome.result["base"]["read"], &outcome.result["base"]["filtered"]], [3, 2]);
    assert_warned(&wells().option("base-where", "depth > 99").run().unwrap(), "no feature of wells.csv matches");
}

#[test]
fn a_folder_is_one_layer_whatever_the_order_of_each_tiles_fields() {
    let tiles = [("a.csv", "x,y,depth\n1,1,5\n2,2,50\n"), ("b.csv", "name,depth,x,y\nn,60,3,3\n")];
    let job = Job::<Overlay>::new().input_folder("base", "tiles", tiles).option("base-crs", METRES);
    let job = job.input("overlay", "overlay.gml", layer("b", &[square(0.0, 0.0, 10.0)])).option("out", "out.gml");
    let pieces = pieces(&job.option("base-where", "depth > 20").run().unwrap());
    let rows = Vec::from_iter(pieces.iter().map(|piece| ["base_id", "depth", "name"].map(|name| piece.get(name))));
    assert_eq!(rows, [["2", "50", "-"], ["3", "60", "n"]]);
}

/// Over 2 MiB of points in FlatGeobuf, with longitudes from `west`.
fn many_points(west: f64) -> Outcome {
    let mut csv = "lon,lat,key,note\n".to_owned();
    for key in 0..9_000 {
        let (lon, lat) = (west + f64::from(key % 100) / 10.0 + 0.05, f64::from(key / 100) / 10.0 + 0.05);
        writeln!(csv, "{lon},{lat},{key},{:x<250}", "").unwrap();
    }
    job(&[], &[]).input("base", "points.csv", csv).option("op", "difference").option("out", "out.fgb").run().unwrap()
}

#[test]
fn a_streamed_join_gives_the_rows_of_a_stored_one() {
    let zone = |cell: u32| square(-172.0 + 2.0 * f64::from(cell % 4), 2.0 * f64::from(cell / 4), 3.0);
    let zones = layer_in("b", &Vec::from_iter((0..16).map(zone)), DEGREES);
    // The second base has longitudes from 0 to 360, which shows only once it has been streamed.
    for (points, format) in [(-172.0, "gml"), (188.0, "fgb")].map(|(west, format)| (many_points(west), format)) {
        let run = |draws: bool| {
            let job = with_output_as(job_of_files("", &zones), "base", format, &points).option("op", "join");
            job.option("base-fields", ["key"]).option("base-where", "key <> 7").option("map", draws).run().unwrap()
        };
        let [streamed, stored] = [false, true].map(run);
        let rows = |outcome: &Outcome| {
            let row = |piece: &Piece| ["key", "base_id", "overlay_id"].map(|name| piece.get(name)).join(" ");
            let mut rows = Vec::from_iter(pieces(outcome).iter().map(row));
            rows.sort();
            rows
        };
        assert!(streamed.phases["read"] < stored.phases["read"], "{:?}", streamed.phases);
        assert!(rows(&streamed).len() > 9_000 && rows(&streamed) == rows(&stored));
        assert_eq!(streamed.result["base"], stored.result["base"]);
    }
}

#[test]
fn row_groups_that_lie_elsewhere_are_passed_over_unless_the_result_needs_them() {
    let (fields, crs) = (vec![Field::new("padding", FieldKind::Binary)], Some(crs::Crs::parse(METRES)));
    let writer = LayerWriter::new("base.parquet", &Schema { fields, crs, ..Schema::default() }).unwrap();
    let row_group = |x: f64| {
        let (mut part, points) = (writer.part().unwrap(), &[[x, 1.0]]);
        part.write("", GeometryRef { points, ..GeometryRef::default() }, &[Value::Binary(&[0; 750_000])]).unwrap();
        part.finish().unwrap()
    };
    let base = writer.finish([-50.0, 1.0, 50.0].map(row_group).into()).unwrap().main.read().unwrap();
    for (op, passed_over, ids) in [("join", 2, "2"), ("intersection", 2, "2"), ("difference", 0, "1 3")] {
        let job = job(&[], &[square(0.0, 0.0, 2.0)]).input("base", "base.parquet", &base[..]);
        let outcome = job.option("op", op).option("base-fields", [""]).run().unwrap();
        assert_eq!([&outcome.result["base"]["read"], &outcome.result["base"]["passed_over"]], [3, passed_over], "{op}");
        let mut found = Vec::from_iter(pieces(&outcome).iter().map(|piece| piece.get("base_id").to_owned()));
        found.sort();
        assert_eq!((found.join(" "), outcome.warnings), (ids.to_owned(), Vec::new()), "{op}");
    }
}
