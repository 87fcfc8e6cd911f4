//! Plugins whose options name folders.

use std::fs;

use super::support::{Files, files, letters};
use crate::support::{Pool, assert_has, block_on};

fn with_copier(inputs: &Files) -> Pool {
    let pool = Pool::local();
    fs::copy(crate::guests::path("copier"), pool.path("copier.wasm")).unwrap();
    pool.write_folder("in", inputs);
    pool
}

#[test]
fn a_folder_is_copied_and_its_listings_stay_out_of_the_jobs_record() {
    let inputs: Files = (0..400).map(|number| (format!("{}/{number}", number % 7), letters(3 * number))).collect();
    let pool = with_copier(&inputs);
    let status = pool.json("run copier.wasm --source in/ --out out");
    assert_eq!((&status["folders"][0], &status["tasks"]["done"]), (&"out".into(), &401.into()));
    assert!(pool.read_folder("out") == inputs);

    let job = status["job"].as_str().unwrap();
    let record = block_on(pool.inside().job_handle(job.parse().unwrap()).job()).unwrap();
    assert!(taskbag_protocol::record::encode(&record).len() < 2000);
    pool.ok("gc");
    pool.ok(&format!("wait {job} --out again"));
    assert!(pool.read_folder("again") == inputs, "the clean-up keeps what the listing refers to");
}

#[test]
fn a_data_set_may_be_a_folder() {
    let inputs = files([("a.shp", "one"), ("north/b.PRJ", "two"), ("north/b.shp", "three")]);
    let pool = with_copier(&inputs);
    let stored = pool.json("data put in");
    assert_eq!([&stored["folder_files"], &stored["bytes"]], [3, 11]);
    pool.ok("run copier.wasm --source data:in --out out --last last.shp");
    assert_eq!((pool.read_folder("out"), pool.read("last.prj")), (inputs, "two".into()));
    assert_has(pool.fails("run word-count --text data:in --out counts").stderr, "it is a folder");
}

#[test]
fn a_replaced_output_loses_its_old_companions() {
    let pool = with_copier(&files([("with.shp", "1"), ("with.prj", "2"), ("without.shp", "3")]));
    pool.write_folder("out", &files([("a.txt", "mine")]));
    pool.ok("run copier.wasm --source in/with.shp --last out/a.shp");
    assert_eq!(pool.read_folder("out"), files([("a.shp", "1"), ("a.prj", "2"), ("a.txt", "mine")]));
    pool.ok("run copier.wasm --source in/without.shp --last out/a.shp");
    assert_eq!(pool.read_folder("out"), files([("a.shp", "3"), ("a.txt", "mine")]));
}

#[test]
fn a_path_must_be_inside_the_folder_and_belong_to_one_task() {
    let pool = with_copier(&files([("a", ""), ("b", "")]));
    for (path, fault) in [("../a", "not a path inside a folder"), ("same", "2 tasks wrote \"same\"")] {
        assert_has(pool.fails(&format!("run copier.wasm --source in --out out --rename {path}")).stderr, fault);
    }
    assert_has(pool.fails("run copier.wasm --source in --last in/c").stderr, "is an input (--source)");
    assert!(!pool.path("out").exists());
}

#[test]
fn the_items_of_an_open_bag_write_into_one_folder() {
    let pool = with_copier(&files([("a", "one"), ("b", "two"), ("c", "three")]));
    let job = pool.ok("bag open copier.wasm --source in --out out");
    pool.write("items.jsonl", "\"a\"\n\"c\"\n");
    pool.ok(&format!("bag add {job} items.jsonl"));
    pool.ok(&format!("bag close {job}"));
    pool.ok(&format!("wait {job} --workers 1"));
    assert_eq!(pool.read_folder("out"), files([("a", "one"), ("c", "three")]));

    pool.ok("map --items items.jsonl --results results.csv copier.wasm --source in --out new/mapped");
    assert_eq!(pool.read_folder("new/mapped"), pool.read_folder("out"));
}

#[test]
fn closing_a_bag_fails_it_if_two_of_its_items_wrote_one_path() {
    let pool = with_copier(&files([("a", ""), ("b", "")]));
    let job = pool.ok("bag open copier.wasm --source in --out out --rename same");
    pool.write("items.jsonl", "\"a\"\n\"b\"\n");
    pool.ok(&format!("bag add {job} items.jsonl"));
    let _worker = pool.worker("");
    pool.until_status(&job, "both items and their children are done", |status| status["tasks"]["done"] == 4);
    pool.ok(&format!("bag close {job}"));
    assert_has(pool.fails(&format!("wait {job}")).stderr, "2 tasks wrote \"same\"");
    assert_eq!(pool.status(&job)["state"], "failed");
}

#[test]
fn a_redo_of_a_map_writes_its_folder_anew() {
    let pool = with_copier(&files([("a", "one"), ("b", "two")]));
    pool.write("items.jsonl", "\"a\"\n\"b\"\n");
    pool.ok("map --name copy --items items.jsonl --results results.csv copier.wasm --source in --out out");
    let results = pool.read("results.csv");
    // An empty custom section makes another version.
    pool.write("next.wasm", [pool.read("copier.wasm"), b"\0\x02\x01x".into()].concat());
    fs::remove_dir_all(pool.path("out")).unwrap();
    pool.ok("swap copy next.wasm");
    pool.ok("redo copy copier.wasm");
    let status = pool.json("wait copy --workers 1");
    assert_eq!(
        (&status["code"][0]["plugin"], &status["code"][0]["tasks"]),
        (&"next.wasm".into(), &status["tasks"]["total"])
    );
    assert_eq!((pool.read_folder("out"), pool.read("results.csv")), (pool.read_folder("in"), results));
}
