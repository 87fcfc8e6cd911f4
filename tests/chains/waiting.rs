//! `job:JOB/OPTION`, `--after`, `--not-before` and `--key`.

use serde_json::json;

use super::support::COPY;
use crate::folders::support::files;
use crate::support::{Pool, assert_has, on_both_stores};

on_both_stores!(workers_pass_files_and_folders_along_a_chain_with_no_client);

fn workers_pass_files_and_folders_along_a_chain_with_no_client(pool: Pool) {
    let pool = pool.with_copier_and_tool();
    let text = "text ".repeat(1000);
    pool.write_folder("in", &files([("a.shp", &text), ("a.prj", "companion")]));
    let first = pool.ok(&format!("run --detach --name first {COPY} in --out copy --last first.shp"));
    let file = pool.ok(&format!("run --detach {COPY} job:first/last --last second.shp"));
    pool.ok("each --detach --name loud tool.wasm --in job:first/out --out loud --glob *.prj");
    let folder = pool.ok(&format!("run --detach {COPY} job:loud/out --out quiet"));
    let waiting = pool.status(&file);
    assert_eq!((&waiting["state"], &waiting["waiting_for"]), (&json!("running"), &json!([first])));
    assert_has(pool.fails("rm first").stderr, "is needed by job");

    let _worker = pool.worker("--slots 1");
    assert_eq!(pool.json(&format!("wait {file}"))["waiting_for"], json!([]));
    assert_eq!((pool.read("second.shp"), pool.read("second.prj")), (text.into(), "companion".into()));
    pool.ok(&format!("wait {folder}"));
    assert_eq!(pool.read_folder("quiet"), files([("a.prj", "COMPANION")]));
    pool.ok("rm first");
}

#[test]
fn gc_spares_an_output_that_a_waiting_job_reads_in_place() {
    let pool = Pool::local().with_copier_and_tool();
    pool.write("a.txt", "text ".repeat(1000));
    pool.ok(&format!("run --name first {COPY} a.txt --last b.txt"));
    let second = pool.ok(&format!("run --detach {COPY} job:first/last --last c.txt"));
    assert_eq!(pool.blobs_of(&second), []);
    pool.ok("gc --older-than 0");
    pool.ok(&format!("wait {second} --workers 1"));
    assert_eq!(pool.read("c.txt"), pool.read("a.txt"));
    pool.ok("gc --older-than 0");
    assert_eq!(pool.json_lines("status").len(), 0);
}

#[test]
fn a_failure_passes_down_a_chain_and_retries_repair_it() {
    let pool = Pool::local().with_faulty_plugin();
    pool.ok("run --detach --name first --attempts 1 faulty.wasm --do transient --amount 1");
    pool.ok("run --detach --name second --after first faulty.wasm --do nothing");
    pool.ok("run --detach --name third --after second faulty.wasm --do nothing");
    let _worker = pool.worker("--slots 1");
    let third = pool.failed_job("wait third");
    assert_eq!(third["tasks"]["done"], 0);
    assert_has(&third["error"], "(first), which failed: attempt 1 went wrong");

    for retry in ["first --attempts 2", "second", "third"] {
        pool.ok(&format!("retry {retry}"));
    }
    assert_eq!(pool.json("wait third")["result"], "done");
}

#[test]
fn a_wrong_reference_is_refused_with_its_cure() {
    let pool = Pool::local().with_copier_and_tool();
    pool.write("a.txt", "text");
    pool.ok(&format!("run --detach --name first {COPY} a.txt --last b.txt"));
    for (command, message) in [
        (format!("run {COPY} job:first"), "as in job:first/out"),
        (format!("run {COPY} job:first/out"), "but that has last"),
        (format!("run {COPY} job:nothing/out"), "has no job \"nothing\""),
        ("each tool.wasm --in job:first/last --out out".into(), "takes a folder"),
        ("bag open --items-from first simulator".into(), "first is not a bag"),
        ("run --not-before soon simulator".into(), "is no time"),
    ] {
        assert_has(pool.fails(&command).stderr, message);
    }
    assert_eq!(pool.json_lines("status").len(), 1);
}

#[test]
fn a_job_starts_no_earlier_than_it_may_and_wants_no_worker_until_then() {
    let pool = Pool::local();
    let job = pool.json("run --detach --not-before 2999-01-01T01:00:00+01:00 simulator --tasks 1");
    assert_eq!(job["waiting_for"], json!(["2999-01-01T00:00:00.000Z"]));
    assert_eq!(pool.ok("demand"), "0");
    pool.ok("worker --exit-when-idle 0");
    assert_eq!(pool.status("last")["tasks"]["done"], 0);
    assert_eq!(pool.json("run --not-before 300ms simulator --tasks 1")["state"], "done");
}

#[test]
fn submissions_with_one_key_make_one_job() {
    let pool = Pool::local().with_copier_and_tool();
    pool.write("a.txt", "text ".repeat(1000));
    pool.ok("status");
    let submit = format!("run --detach --key monday/1 {COPY} a.txt --last b.txt");
    let ids = [(); 4].map(|()| pool.spawn(&submit)).map(|process| process.finish().trim().to_owned());
    assert!(ids.iter().all(|id| *id == ids[0]), "{ids:?}");
    pool.ok(&format!("wait {} --workers 1", ids[0]));
    assert_eq!(pool.ok(&submit), ids[0]);
    assert_eq!((pool.read("b.txt"), pool.json_lines("status").len()), (pool.read("a.txt"), 1));

    pool.write("a.txt", "other text");
    assert_has(pool.fails(&submit).stderr, "choose a new key");
    pool.ok(&format!("rm {}", ids[0]));
    assert_ne!(pool.ok(&submit), ids[0]);
}
