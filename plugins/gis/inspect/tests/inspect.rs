use inspect::Inspect;
use taskbag_sdk::json;
use taskbag_sdk::testing::Job;

fn feature(kind: &str, id: &str, geometry: &str) -> String {
    format!("<t:member><t:{kind} gml:id='{id}'><t:floors>2</t:floors><t:at>{geometry}</t:at></t:{kind}></t:member>")
}

fn polygon(numbers: &str) -> String {
    let ring = format!("<gml:LinearRing><gml:posList>{numbers}</gml:posList></gml:LinearRing>");
    format!("<gml:Polygon srsName='EPSG:25832'><gml:exterior>{ring}</gml:exterior></gml:Polygon>")
}

#[test]
fn a_file_of_several_spans_is_summed_up() {
    let sound = feature("house", "h", &polygon("0 0 4 0 4 4 0 0")).repeat(10_000);
    let crossed = feature("shed", "s", &polygon("0 0 8 8 8 0 0 8 0 0"));
    let well = feature("well", "w", "<gml:Point><gml:pos>99 99</gml:pos></gml:Point>");
    let file = format!("<Town xmlns:t='urn:t' xmlns:gml='http://www.opengis.net/gml'>{sound}{crossed}{well}</Town>");
    let outcome = Job::<Inspect>::new().input("file", "town.gml", file).run().unwrap();
    let report = &outcome.result;
    assert!(outcome.phases["read"] > 1);
    assert_eq!([&report["crs"], &report["extent"]], [&json!("EPSG:25832"), &json!([0.0, 0.0, 99.0, 99.0])]);
    assert_eq!(report["fields"], json!([{"name": "floors", "type": "integer"}]));
    assert_eq!(report["types"]["house"], json!({"features": 10_000, "points": 0, "lines": 0, "polygons": 10_000}));
    assert_eq!(report["types"]["well"], json!({"features": 1, "points": 1, "lines": 0, "polygons": 0}));
    assert_eq!(report["geometries"], json!({"Polygon": 10_001, "Point": 1}));
    let invalid = json!({"number": 10_001, "id": "s", "reason": "self-intersection at (4.0, 4.0)"});
    assert_eq!(report["invalid"]["first"], json!([invalid]));
    assert_eq!(report["skipped"]["count"], 0);
}

#[test]
fn an_uncertain_axis_order_is_decided_by_the_systems_area_or_reported() {
    let inspect = |numbers| {
        let plot = feature("plot", "p", &polygon(numbers).replace("25832", "4326"));
        let namespaces = "xmlns:t='http://www.opengis.net/wfs/2.0' xmlns:gml='http://www.opengis.net/gml/3.2'";
        let reply = format!("<t:FeatureCollection {namespaces}>{plot}</t:FeatureCollection>");
        let report = Job::<Inspect>::new().input("file", "reply.gml", reply).run().unwrap().result;
        json!([report["axis_order_known"], report["extent"]])
    };
    assert_eq!(inspect("35 139 36 139 36 140 35 139"), json!([true, [139.0, 35.0, 140.0, 36.0]]));
    assert_eq!(inspect("51 11 52 11 52 12 51 11"), json!([false, [51.0, 11.0, 52.0, 12.0]]));
}

#[test]
fn a_brief_report_takes_one_task() {
    let houses = feature("house", "h", &polygon("0 0 4 0 4 4 0 0")).repeat(10_000);
    let file = format!("<Town xmlns:t='urn:t' xmlns:gml='http://www.opengis.net/gml'>{houses}</Town>");
    let outcome = Job::<Inspect>::new().input("file", "town.gml", file).option("brief", true).run().unwrap();
    let fields = [json!({"name": "floors", "type": "integer"})];
    assert_eq!(outcome.result, json!({"format": "GML", "geometry": "polygons", "crs": "EPSG:25832", "fields": fields}));
    assert!(!outcome.phases.contains_key("read"));
}

#[test]
fn a_file_of_another_kind_is_refused_by_name() {
    let error = Job::<Inspect>::new().input("file", "notes.txt", "buy milk").run().unwrap_err();
    assert!(error.to_string().contains("notes.txt"), "{error}");
}
