//! `--reuse`.

use std::fs;

use serde_json::json;

use super::support::{COPY, tasks_run};
use crate::folders::support::{Files, build, files};
use crate::support::site::{Site, page};
use crate::support::{Pool, block_on, on_both_stores};

on_both_stores!(each_runs_only_the_files_that_changed);

fn each_runs_only_the_files_that_changed(pool: Pool) {
    let pool = pool.with_copier_and_tool();
    let mut inputs: Files =
        (0..200).map(|number| (format!("{}/{number}", number % 3), format!("file {number}").into())).collect();
    pool.write_folder("in", &inputs);
    let first = pool.json("each --reuse tool.wasm --in in --out first");
    assert_eq!(tasks_run(&first), 200);

    inputs.extend(files([("0/0", "longer than it was"), ("1/100", "file 1oo"), ("new", "new")]));
    pool.write_folder("moved", &inputs);
    let second = pool.json("each --reuse tool.wasm --in moved --out second");
    assert_eq!((tasks_run(&second), &second["tasks"]["done"]), (3, &json!(201)));
    let expected: Files = inputs.iter().map(|(path, text)| (path.clone(), text.to_ascii_uppercase())).collect();
    assert!(pool.read_folder("second") == expected);

    // The second job has all that it reused.
    pool.ok(&format!("rm {}", first["job"].as_str().unwrap()));
    assert_eq!(tasks_run(&pool.json("each --reuse tool.wasm --in moved --out third")), 0);
    assert!(pool.read_folder("third") == expected);
    assert_eq!(pool.json("each --reuse tool.wasm --in moved --out fourth --glob new -- echo")["reused"], 0);
}

#[test]
fn a_job_is_reused_only_with_the_same_code_options_seed_and_bytes() {
    let pool = Pool::local().with_copier_and_tool();
    let inputs = files([("a.shp", &"text ".repeat(1000)), ("b.shp", "two")]);
    pool.write_folder("in", &inputs);
    let reused = |host: &str, plugin: &str| pool.json(&format!("run {host} {COPY} {plugin}"))["reused"].clone();
    assert_eq!(reused("", "in --out out"), 0);
    assert_eq!(reused("--reuse", "in --out out"), 0);
    fs::remove_dir_all(pool.path("out")).unwrap();
    assert_eq!(reused("--reuse", "in --out out"), 3);
    assert_eq!(pool.read_folder("out"), inputs);
    pool.ok("data put in");
    assert_eq!(reused("--reuse", "data:in --out out"), 3);

    assert_eq!(reused("", "in --out out"), 0);
    assert_eq!(reused("--reuse --seed 1", "in --out out"), 0);
    assert_eq!(reused("--reuse", "in --out out --last last.shp"), 0);
    pool.write("in/b.shp", "owt");
    assert_eq!(reused("--reuse", "in --out out"), 0);
    // An empty custom section changes the digest and nothing else.
    pool.write("copier.wasm", [pool.read("copier.wasm"), vec![0, 1, 0]].concat());
    assert_eq!(reused("--reuse", "in --out out"), 0);
}

#[test]
fn an_item_is_reused_with_the_files_of_its_children() {
    let pool = Pool::local().with_copier_and_tool();
    let inputs = files([("a", "one"), ("b", "two")]);
    pool.write_folder("in", &inputs);
    let map = format!("map --reuse --items items.jsonl --results rows.csv {COPY} in --out out");
    pool.write("items.jsonl", "\"a\"\n");
    pool.ok(&map);
    fs::remove_dir_all(pool.path("out")).unwrap();
    pool.write("items.jsonl", "\"a\"\n\"b\"\n");
    assert_eq!(pool.json(&map)["reused"], 1);
    assert_eq!(pool.read_folder("out"), inputs);
}

#[test]
fn a_damaged_output_is_computed_again() {
    let pool = Pool::local().with_copier_and_tool();
    pool.write("a.txt", "text ".repeat(1000));
    let run = format!("run --reuse {COPY} a.txt --last b.txt");
    let first = pool.json(&run);
    for blob in pool.blobs_of(first["job"].as_str().unwrap()) {
        block_on(pool.inside().store().blobs.put(&blob.name, vec![0; blob.size as usize].into())).unwrap();
    }
    assert_eq!(pool.json(&run)["reused"], 0);
    assert_eq!(pool.read("b.txt"), pool.read("a.txt"));
}

#[test]
fn a_task_that_used_the_network_a_secret_or_the_real_time_is_never_reused() {
    let (pool, site) = (Pool::local().with_faulty_plugin(), Site::start(|_| Some(page("200 OK", "page"))));
    pool.write("secret.txt", "sesame");
    let run = format!("run --reuse --allow-net {} --secret key=secret.txt faulty.wasm", site.address);
    let fetch = format!("--do fetch --target http://{}/ --tasks 1", site.address);
    for (options, reused) in
        [(&*fetch, 0), ("--do secret --target key", 0), ("--do nothing --length 0", 0), ("--do nothing", 1)]
    {
        pool.ok(&format!("{run} {options}"));
        assert_eq!(pool.json(&format!("{run} {options}"))["reused"], reused, "{options}");
    }
    assert_eq!(site.asked().len(), 2);
}

#[test]
fn the_clock_is_the_same_in_every_run() {
    const YEAR_2000: u64 = 946_684_800;
    let pool = Pool::local().with_faulty_plugin();
    let started = |options| {
        pool.json(&format!("run {options} faulty.wasm --do nothing --length 0"))["result"][0]["started"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(started("--reuse") as u64, YEAR_2000);
    assert_eq!(started("--reuse --seed 1"), started("--reuse --seed 2"));
    assert!(started("") > 1.7e9);

    let options = "--target=wasm32-wasip2 --crate-type=cdylib -Clink-arg=--skip-wit-component";
    fs::copy(build("clock", "clock.wasm", options), pool.path("clock.wasm")).unwrap();
    pool.write_folder("in", &files([("a", "")]));
    pool.ok("each --reuse clock.wasm --in in --out out");
    let (wall, monotonic): (u64, u64) = (YEAR_2000 * 1_000_000_000 + 10_000, 20_030_000);
    assert_eq!(pool.read("out/a"), [wall.to_le_bytes(), monotonic.to_le_bytes()].concat());
}
