//! Zones of 100 m by 100 m in an equal-area system, where the answers can be worked out by eye.

use summarize::Summarize;
use taskbag_sdk::testing::Job;

/// WKT, with coordinates in metres from the centre of EPSG:3035.
fn wkt(kind: &str, points: &[[i32; 2]]) -> String {
    let points = Vec::from_iter(points.iter().map(|[x, y]| format!("{} {}", 4_321_000 + x, 3_210_000 + y))).join(", ");
    if kind == "POLYGON" { format!("\"POLYGON (({points}))\"") } else { format!("\"{kind} ({points})\"") }
}

fn rectangle([left, bottom, right, top]: [i32; 4]) -> String {
    wkt("POLYGON", &[[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]])
}

/// Each feature is its number of people and its geometry.
fn job(features: &[(&str, String)]) -> Job<Summarize> {
    let [west, east, far] = [0, 100, 900].map(|left| rectangle([left, 0, left + 100, 100]));
    let rows: String = features.iter().map(|(people, shape)| format!("n,{people},{shape}\n")).collect();
    Job::new()
        .input("zones", "zones.csv", format!("zone,wkt\nwest,{west}\neast,{east}\nfar,{far}\nnowhere,\n"))
        .input("file", "file.csv", format!("name,people,wkt\n{rows}"))
        .option("zones-crs", "EPSG:3035")
        .option("file-crs", "EPSG:3035")
        .option("out", "out.csv")
}

/// The lines of the result, with numbers rounded to three decimals.
fn table(features: &[(&str, String)]) -> Vec<String> {
    let outcome = job(features).option("sum", ["people"]).option("mean", ["people"]).run().unwrap();
    let text = str::from_utf8(&outcome.outputs["out"]).unwrap().trim_start_matches('\u{feff}');
    let rounded =
        |cell: &str| cell.parse::<f64>().map_or(cell.into(), |number| ((number * 1e3).round() / 1e3).to_string());
    text.lines().map(|line| Vec::from_iter(line.split(',').map(rounded)).join(",")).collect()
}

#[test]
fn a_point_on_a_border_is_counted_in_both_zones_and_its_people_once() {
    let points = [
        ("10", wkt("POINT", &[[100, 50]])),
        ("4", wkt("POINT", &[[0, 50]])),
        ("", wkt("POINT", &[[150, 50]])),
        ("90", wkt("MULTIPOINT", &[[110, 10], [120, 10], [500, 10]])),
    ];
    let wanted = ["zone,count,people_sum,people_mean", "west,2,9,7", "east,3,65,63.333", "far,0,0,", "nowhere,0,0,"];
    assert_eq!(table(&points), wanted);
}

#[test]
fn a_road_along_a_border_has_its_length_in_both_zones_and_its_people_once() {
    let roads = [
        ("100", wkt("LINESTRING", &[[70, 20], [100, 20], [100, 80], [110, 80]])),
        ("50", wkt("LINESTRING", &[[200, 50], [300, 50]])),
    ];
    assert_eq!(
        table(&roads)[..3],
        ["zone,count,length_m,people_sum,people_mean", "west,1,90,60,100", "east,1,70,40,100"]
    );
}

#[test]
fn a_road_with_too_many_zones_for_one_task_has_its_people_once() {
    let corners = (0..5_000).flat_map(|left| [[left, -1], [left, 0]]);
    let zones: String = corners.map(|[left, bottom]| rectangle([left, bottom, left + 1, bottom + 1]) + "\n").collect();
    let job = job(&[("1000", wkt("LINESTRING", &[[0, 0], [5_000, 0]]))]).option("sum", ["people"]);
    let outcome = job.input("zones", "zones.csv", format!("wkt\n{zones}")).run().unwrap();
    assert!(outcome.phases["tally"] > 1, "{:?}", outcome.phases);
    let rows = str::from_utf8(&outcome.outputs["out"]).unwrap().lines().skip(1);
    let people = Vec::from_iter(rows.map(|row| row.rsplit(',').next().unwrap().parse::<f64>().unwrap()));
    assert!(people.len() == 10_000 && people.iter().all(|share| (share - 0.1).abs() < 1e-4));
}

#[test]
fn ground_under_several_polygons_is_covered_once() {
    let lakes = [
        ("100", rectangle([50, 0, 150, 100])),
        ("30", rectangle([25, 0, 100, 100])),
        ("7", rectangle([200, 0, 300, 9])),
    ];
    let wanted = [
        "zone,count,area_m2,share,people_sum,people_mean",
        "west,2,7500,0.75,80,58",
        "east,1,5000,0.5,50,100",
        "far,0,0,0,0,",
    ];
    assert_eq!(table(&lakes)[..4], wanted);
}

#[test]
fn overlaps_count_once_across_tasks() {
    let long_name = "n".repeat(4000);
    let rows: String =
        (0..1000).map(|row| format!("{long_name},{}\n", rectangle([row % 50, 0, row % 50 + 11, 100]))).collect();
    let outcome = job(&[]).input("file", "file.csv", format!("name,wkt\n{rows}")).run().unwrap();
    assert!(outcome.phases["tally"] > 1, "{:?}", outcome.phases);
    let text = str::from_utf8(&outcome.outputs["out"]).unwrap();
    assert_eq!(text.lines().nth(1), Some("west,1000,6000.0,0.6"));
}

#[test]
fn mistakes_are_refused_with_their_cure() {
    let well = [("1", wkt("POINT", &[[1, 1]]))];
    let error = |job: Job<Summarize>| format!("{:#}", job.run().unwrap_err());
    assert!(error(job(&well).option("sum", ["name"])).contains("people"));
    assert!(error(job(&well).input("zones", "wells.csv", format!("wkt\n{}\n", well[0].1))).contains("`buffer`"));
    let road = [("1", wkt("LINESTRING", &[[1, 1], [5, 5]]))];
    let unknown = job(&road).option("zones-crs", "site grid").option("file-crs", "site grid");
    assert!(error(unknown).contains("--zones-crs"));
}
