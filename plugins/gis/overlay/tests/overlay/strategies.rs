//! How the work is divided never changes the features.

use std::f64::consts::TAU;

use overlay::Overlay;
use taskbag_clipper::Shape;
use taskbag_sdk::testing::{Job, Outcome, with_measures};

use crate::support::*;

#[test]
fn every_strategy_writes_the_same_file() {
    let (base, overlay) = (grid(90, 0.0, 1.0, 1.0), grid(70, 0.25, 1.25, 1.0));
    let run = |strategy| {
        let job = job(&base, &overlay).option("op", "union").option("static-shares", 2);
        job.option("strategy", strategy).run().unwrap()
    };
    let [dynamic, fixed, centralized, mpi] = ["dynamic", "static", "centralized", "mpi"].map(run);
    assert!(dynamic.outputs == mpi.outputs && dynamic.result == mpi.result && mpi.phases["clip"] == 4);
    assert!(dynamic.outputs == fixed.outputs && dynamic.outputs == centralized.outputs);
    assert!(["read", "plan", "clip"].iter().all(|&phase| dynamic.phases[phase] > 2), "{:?}", dynamic.phases);
    assert_eq!((fixed.phases["clip"], centralized.phases["read"]), (4, 1));
}

#[test]
fn regions_lose_no_piece_and_repeat_none() {
    let (base, overlay) = (grid(90, 0.0, 1.0, 1.0), grid(70, 0.25, 1.25, 1.0));
    let [whole, divided] = [1, 128].map(|tasks| job(&base, &overlay).option("tasks", tasks).run().unwrap());
    assert!(whole.phases["plan"] == 1 && divided.phases["plan"] > 2, "{:?}", divided.phases);
    let sorted_lines = |outcome: &Outcome| {
        let mut lines: Vec<_> = outcome.outputs["out"].split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect();
        lines.sort();
        lines
    };
    assert!(sorted_lines(&whole) == sorted_lines(&divided));
}

#[test]
fn where_a_file_is_cut_does_not_show() {
    let (plain, overlay) = (layer("a", &grid(100, 0.0, 1.0, 1.0)), layer("b", &grid(22, 0.5, 4.0, 3.0)));
    let decoy = format!("\r\n<!-- {} -->", "<t:member><t:zone>".repeat(20));
    let [plain, padded] =
        [&plain, &plain.replace('\n', &decoy)].map(|base| job_of_files(base, &overlay).run().unwrap());
    assert!(padded.phases["read"] > plain.phases["read"] && plain.phases["plan"] > 1);
    assert!(plain.outputs == padded.outputs && plain.result == padded.result);
}

#[test]
fn merging_the_chunks_of_a_scattered_layer_does_not_show() {
    let (mut base, overlay) = (grid(60, 0.0, 1.0, 1.0), layer("b", &grid(20, 0.5, 3.0, 2.0)));
    taskbag_sdk::Rng::with_seed(1).shuffle(&mut base);
    // Each file of a folder becomes a chunk.
    let [few, many] = [1_800, 36].map(|per_file| {
        let file = |(shapes, number): (&[Shape], usize)| {
            let body = |(shape, row)| format!("<t:row>{row}</t:row>{}", surface(shape, METRES));
            let features = collection("a", shapes.iter().zip(number * per_file..).map(body));
            (format!("{number:03}.gml"), features)
        };
        let job = Job::<Overlay>::new().input_folder("base", "tiles", base.chunks(per_file).zip(0..).map(file));
        job.input("overlay", "overlay.gml", &overlay[..]).option("out", "out.gml").run().unwrap()
    });
    assert_eq!([&few, &many].map(|outcome| outcome.phases.get("merge")), [None, Some(&25)]);
    let [few, many] = [few, many].map(|outcome| {
        let summary = |piece: Piece| ([piece.get("row"), piece.get("overlay_id")].map(str::to_owned), piece.shape);
        Vec::from_iter(pieces(&outcome).into_iter().map(summary))
    });
    assert!(few.len() == 3_600 && few == many);
}

#[test]
fn a_heavy_polygon_is_shared_and_leaves_one_remainder() {
    let angles = (0..2_000).map(|index| f64::from(index) * TAU / 2_000.0);
    let disc = [Shape::from_ring(angles.map(|angle| [25.1 + 30.0 * angle.cos(), 25.2 + 30.0 * angle.sin()]))];
    for (side, strategy) in [(1.0, "dynamic"), (0.5, "dynamic"), (1.0, "static")] {
        let job = job(&disc, &grid(50, 0.0, 1.0, side)).option("op", "identity");
        let outcome = job.option("strategy", strategy).run().unwrap();
        assert_eq!(outcome.phases["clip"] > 3, strategy == "dynamic", "{:?}", outcome.phases);
        let pieces = pieces(&outcome);
        assert_near(pieces.iter().map(|piece| piece.shape.area()).sum(), disc[0].area(), 1e-7);
        let remainders: Vec<_> = pieces.iter().filter(|piece| piece.get("overlay_id") == "-").collect();
        assert_eq!(remainders.len(), 1);
        // The grid cuts four caps from the disc, or only punches holes in it. Anything more is a sliver.
        assert!(side < 1.0 || remainders[0].shape.view().polygons().len() == 4);
    }
}

#[test]
fn a_comparison_measures_where_the_pieces_lie_and_what_they_came_from() {
    let measures = |overlay: [Shape; 2]| {
        let (outcome, measures) = with_measures(|| job(&[square(0.0, 0.0, 10.0)], &overlay).run());
        outcome.unwrap();
        <[_; 3]>::try_from(Vec::from_iter(measures.into_iter().map(|(_, value)| value))).unwrap()
    };
    let (left, right) = (rectangle([0.0, 0.0], [1.0, 10.0]), rectangle([7.0, 0.0], [10.0, 10.0]));
    let [area, place, parents] = measures([left.clone(), right.clone()]);
    assert_eq!(area, 40.0);
    assert_near(place[0].as_f64().unwrap(), 10.0 * 0.05 + 30.0 * 0.85, 1e-9);
    let [same_area, _, other_parents] = measures([right, left]);
    assert!(same_area == area && other_parents != parents);
}

#[test]
fn a_polygon_that_is_fetched_in_parts_gives_the_pieces_of_the_whole() {
    let corner = |index: u32| {
        let angle = f64::from(index) * TAU / 16_000.0;
        [angle.cos(), angle.sin()].map(|along| along * (100.0 + (50.0 * angle).sin()))
    };
    let coast = [Shape::from_ring((0..16_000).map(corner))];
    let plots = [square(-9.0, 95.0, 10.0), square(5.0, 95.0, 10.0), square(0.0, 60.0, 5.0)];
    for (base, overlay) in [(&plots[..], &coast[..]), (&coast, &plots)] {
        // Shares need the whole of each parent.
        let [parts, whole] = [false, true].map(|shares| job(base, overlay).option("add-shares", shares).run().unwrap());
        assert_eq!((pieces(&parts).len(), pieces(&whole).len()), (3, 3));
        for (part, whole) in pieces(&parts).iter().zip(pieces(&whole)) {
            assert_near(part.shape.area(), whole.shape.area(), 1e-9);
        }
    }
}

#[test]
fn a_stack_covers_its_ground_once() {
    let stack = Vec::from_iter((0..40).map(|step| square(f64::from(step) / 8.0, f64::from(step) / 8.0, 20.0)));
    let (field, covered) = ([square(-10.0, -10.0, 50.0)], 400.0 + 39.0 * (400.0 - 19.875 * 19.875));
    assert_eq!(
        pieces(&job(&field, &stack).option("op", "difference").run().unwrap())[0].shape.area(),
        2500.0 - covered
    );
    let outcome = job(&field, &stack).option("add-area", true).option("area-csv", "areas.csv").run().unwrap();
    let table = String::from_utf8_lossy(&outcome.outputs["area-csv"]);
    let total: f64 = table.trim_end().rsplit(',').next().unwrap().parse().unwrap();
    assert_near(total / pieces(&outcome)[0].number("area_m2"), covered / 400.0, 1e-5);
}
