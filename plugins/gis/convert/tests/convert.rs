use convert::Convert;
use taskbag_sdk::testing::{Job, Outcome};
use taskbag_sdk::{Value, json};

fn collection(features: impl IntoIterator<Item = Value>) -> String {
    json!({"type": "FeatureCollection", "features": Vec::from_iter(features)}).to_string()
}

fn feature(geometry: Value, properties: Value) -> Value {
    json!({"type": "Feature", "geometry": geometry, "properties": properties})
}

fn point(coordinates: Value) -> Value {
    json!({"type": "Point", "coordinates": coordinates})
}

fn job(file: impl Into<Vec<u8>>, out: &str) -> Job<Convert> {
    Job::new().input("file", "in.geojson", file).option("out", out)
}

/// Converts the output of an earlier job to GeoJSON.
fn back(earlier: &Outcome, extension: &str) -> Job<Convert> {
    let mut job = Job::new().option("out", "back.geojson");
    for (key, content) in &earlier.outputs {
        job = match key.strip_prefix("out.") {
            Some(companion) => job.companion("file", companion, &content[..]),
            None => job.input("file", &format!("in.{extension}"), &content[..]),
        };
    }
    job
}

fn features(outcome: &Outcome) -> Vec<Value> {
    let document: Value = serde_json::from_slice(&outcome.outputs["out"]).unwrap();
    document["features"].as_array().unwrap().clone()
}

#[test]
fn invalid_and_missing_geometry_heights_and_ids_pass_unchanged() {
    let bow_tie = json!({"type": "Polygon", "coordinates": [[[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]]});
    let mut given = [point(json!([1, 2, 30])), Value::Null, bow_tie].map(|geometry| feature(geometry, json!({"n": 1})));
    given[0]["id"] = "way/123".into();
    let outcome = job(collection(given.clone()), "out.geojson").run().unwrap();
    let got = features(&outcome);
    assert_eq!(got[..2], given[..2]);
    assert_eq!(got[2]["geometry"]["coordinates"][0].as_array().unwrap().len(), 5);
    assert_eq!(outcome.warnings, [""; 0]);
}

#[test]
fn many_tasks_keep_the_order_and_find_fields_that_come_late() {
    let properties = |key: u32| match key {
        ..5_000 => json!({"key": key, "note": "x".repeat(200)}),
        _ => json!({"a_late": 0.5, "key": key, "note": "y".repeat(200)}),
    };
    let file = collection((0..9_000).map(|key| feature(point(json!([key % 90, key % 7])), properties(key))));
    for extension in ["gpkg", "parquet", "fgb", "shp", "gml"] {
        let first = job(&file[..], &format!("out.{extension}")).option("where", "key <> 3").run().unwrap();
        assert!(first.phases["write"] > 1 && first.result["file"]["filtered"] == 1, "{:?}", first.phases);
        let mut got = features(&back(&first, extension).run().unwrap());
        if extension == "fgb" {
            // Its spatial index decides the order.
            got.sort_by_key(|feature| feature["properties"]["key"].as_u64());
        }
        let keys = got.iter().map(|feature| feature["properties"]["key"].as_u64().unwrap());
        assert!(keys.eq((0..9_000).filter(|&key| key != 3)), "{extension}");
        assert_eq!(got[8_998]["properties"], properties(8_999), "{extension}");
    }
}

#[test]
fn reprojection_repairs_first_and_keeps_heights() {
    let bow_tie = json!({"type": "Polygon", "coordinates": [[[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]]});
    let file = collection([point(json!([9, 0, 30])), bow_tie].map(|geometry| feature(geometry, json!({}))));
    let outcome = job(file, "out.geojson").option("crs", "EPSG:3857").run().unwrap();
    let moved = &features(&outcome)[0]["geometry"]["coordinates"];
    assert!((moved[0].as_f64().unwrap() - 1_001_875.417).abs() < 1e-3 && moved[2] == 30, "{moved}");
    assert_eq!(outcome.result["file"]["repaired"]["count"], 1);
}

#[test]
fn geojson_gets_longitudes_up_to_180() {
    let outcome = job(collection([feature(point(json!([190, 5])), json!({}))]), "out.geojson").run().unwrap();
    assert_eq!(features(&outcome)[0]["geometry"], point(json!([-170, 5])));
}

#[test]
fn a_file_with_no_system_is_labelled_by_crs_and_is_otherwise_refused_where_one_is_needed() {
    let job = |out| Job::<Convert>::new().input("file", "wells.csv", "x,y\n500000,5700000\n").option("out", out);
    let error = format!("{:#}", job("out.geojson").run().unwrap_err());
    assert!(error.contains("wells.csv names no coordinate system") && error.contains("--file-crs"), "{error}");
    let labelled = job("out.gml").option("crs", "EPSG:25832").run().unwrap();
    assert!(labelled.result["out_crs"] == "EPSG:25832" && labelled.warnings[0].contains("taken to be in EPSG:25832"));
    let moved = job("out.geojson").option("file-crs", "EPSG:25832").run().unwrap();
    assert!((features(&moved)[0]["geometry"]["coordinates"][0].as_f64().unwrap() - 9.0).abs() < 1e-6);
}

#[test]
fn a_value_that_the_format_cannot_hold_names_its_feature() {
    let file =
        collection(["short".into(), "x".repeat(300)].map(|note| feature(point(json!([1, 2])), json!({"note": note}))));
    let error = format!("{:#}", job(file, "out.shp").run().unwrap_err());
    assert!(error.contains("feature number 2") && error.contains("out.shp"), "{error}");
}

#[test]
fn a_result_with_no_rows_is_a_readable_file() {
    let file = collection([feature(point(json!([1, 2])), json!({"n": 1}))]);
    for extension in ["gpkg", "parquet", "fgb", "shp", "gml"] {
        let empty = job(&file[..], &format!("out.{extension}")).option("where", "n > 1").run().unwrap();
        assert_eq!(back(&empty, extension).run().unwrap().result["features"], 0, "{extension}");
    }
}

#[test]
fn a_large_folder_is_opened_by_several_tasks_and_a_bad_tile_is_named() {
    let tiles = || (0..150).map(|tile| (format!("{tile:03}.csv"), format!("key,x,y\n{tile},500000,5700000\n")));
    let job = |tiles: Vec<_>| {
        Job::<Convert>::new().input_folder("file", "wells", tiles).option("crs", "EPSG:25832").option("out", "out.gml")
    };
    let outcome = job(tiles().collect()).run().unwrap();
    assert_eq!((outcome.phases["open"], &outcome.result["features"]), (3, &json!(150)));
    assert_eq!(outcome.result["out_crs"], "EPSG:25832");
    let error = job(tiles().chain([("bad.csv".into(), "a,b\n1,2\n".into())]).collect()).run().unwrap_err();
    assert!(format!("{error:#}").contains("bad.csv: none of its columns"), "{error:#}");
}
