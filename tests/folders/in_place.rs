//! Large inputs that a foreground run reads where they are.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt};

use serde_json::Value;

use super::support::{PREVIEW1, TOOL, letters};
use crate::support::{Pool, assert_has, until};

const SIZE: usize = (4 << 20) + 5;

fn with_large_input() -> Pool {
    let pool = Pool::local();
    fs::copy(crate::guests::path("copier"), pool.path("copier.wasm")).unwrap();
    pool.write_folder("in", &[("large".into(), letters(SIZE)), ("a".into(), "small".into())].into());
    pool
}

fn job_of(status: &Value) -> &str {
    status["job"].as_str().unwrap()
}

/// Runs a job that writes nothing, and returns whether it copied its input.
fn copies_input(pool: &Pool, options: &str) -> bool {
    let status = pool.json(&format!("run {options} copier.wasm --source in/large"));
    status["storage"]["bytes_written"].as_u64().unwrap() > SIZE as u64
}

#[test]
fn a_run_stores_only_its_output_which_outlasts_the_input() {
    let pool = with_large_input();
    let status = pool.json("run copier.wasm --source in --out out");
    assert!(pool.read_folder("out") == pool.read_folder("in"));
    assert!(status["storage"]["bytes_written"].as_u64().unwrap() < 3 * SIZE as u64 / 2, "{status}");

    fs::remove_dir_all(pool.path("in")).unwrap();
    pool.ok(&format!("wait {} --out again", job_of(&status)));
    assert!(pool.read_folder("again") == pool.read_folder("out"));
}

#[test]
fn a_job_gets_a_copy_if_it_needs_hashes_or_may_run_later_or_elsewhere() {
    let pool = with_large_input();
    assert!(!copies_input(&pool, ""));
    for options in ["--detach", "--keep", "--reuse", "--key once", "--after last"] {
        assert!(copies_input(&pool, options), "{options}");
    }
    fs::set_permissions(&pool.location, Permissions::from_mode(0o770)).unwrap();
    assert!(copies_input(&pool, ""), "others can write to the store");
    fs::set_permissions(&pool.location, Permissions::from_mode(0o700)).unwrap();
    let _worker = pool.worker("--slots 1");
    assert!(copies_input(&pool, ""), "a worker may not see the file");
}

#[test]
fn another_process_finishes_a_killed_run() {
    let pool = with_large_input();
    fs::copy(&*TOOL, pool.path("tool.wasm")).unwrap();
    fs::copy(&*PREVIEW1, pool.path("cat.wasm")).unwrap();
    fs::remove_file(pool.path("in/a")).unwrap();
    let run = pool.spawn("each --lease 1 tool.wasm --in in --out out -- spin");
    let status = until("the job exists", || pool.json_lines("status").pop());
    drop(run);
    assert!(pool.blobs_of(job_of(&status)).iter().all(|blob| blob.size < 1000));

    pool.ok("gc --older-than 0s");
    pool.ok("swap last cat.wasm");
    pool.ok("wait last --workers 1");
    assert!(pool.read("out/large") == letters(SIZE));
}

#[test]
fn a_failed_task_runs_again_until_its_input_changes() {
    let pool = with_large_input();
    // The task reads the file, and then fails to write it.
    let failed = pool.failed_job("run copier.wasm --source in/large --out out --rename ../outside");
    let task = failed["failures"][0]["task"].as_str().unwrap();
    assert_has(pool.fails(&format!("replay last {task} --save task.replay")).stdout, "not a path inside");

    let file = File::options().write(true).open(pool.path("in/large")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all_at(b"!", 10).unwrap();
    file.set_modified(modified).unwrap();
    pool.ok("retry last");
    assert_has(&pool.failed_job("wait last --workers 1")["error"], "in/large has changed since the job started");
    assert_has(pool.fails("replay task.replay").stdout, "not a path inside");
}
