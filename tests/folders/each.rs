//! `taskbag each`.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use super::support::{Files, NATIVE_TOOL, PREVIEW1, TOOL, files, letters};
use crate::support::{Pool, assert_has, on_both_stores};

on_both_stores!(a_killed_worker_loses_and_doubles_nothing);

const EACH: &str = "each tool.wasm --in in --out out";

fn with_inputs(pool: Pool, inputs: &Files) -> Pool {
    fs::copy(&*TOOL, pool.path("tool.wasm")).unwrap();
    pool.write_folder("in", inputs);
    pool
}

fn in_capitals(files: &Files) -> Files {
    files.iter().map(|(path, content)| (path.clone(), content.to_ascii_uppercase())).collect()
}

#[test]
fn files_of_any_size_and_name_pass_through_streams_and_paths() {
    let mut inputs = files([("a", "one"), ("empty", ""), (".d/-é \"{out}\"\n\\*", "two"), ("d.x/e/f", "three")]);
    inputs.insert("large".into(), letters(21 << 20));
    let pool = with_inputs(Pool::local(), &inputs);
    for (out, arguments) in [("streams", ""), ("half", "-- read {in}"), ("paths", "-- copy {in} {out}")] {
        let status = pool.json(&format!("each --memory 8MiB tool.wasm --in in --out new/{out} {arguments}"));
        assert_eq!(status["tasks"]["done"], inputs.len());
        assert!(pool.read_folder(&format!("new/{out}")) == in_capitals(&inputs), "{arguments}");
    }
}

#[test]
fn edited_files_end_as_they_do_natively() {
    let pool = with_inputs(Pool::local(), &files([("a", "")]));
    pool.ok(&format!("{EACH} -- edit {{out}}"));
    fs::create_dir(pool.path("native")).unwrap();
    assert!(Command::new(&*NATIVE_TOOL).arg("edit").arg(pool.path("native/a")).status().unwrap().success());
    assert_eq!(pool.read_folder("native").len(), 2);
    assert!(pool.read_folder("out") == pool.read_folder("native"));
}

#[test]
fn a_task_sees_its_own_file_and_arguments_and_nothing_else() {
    let pool = with_inputs(Pool::local(), &files([("d/a.txt", ""), ("d/b.csv", "")]));
    pool.write_folder("out", &files([("d/older", "kept")]));
    pool.ok(&format!("{EACH} --glob *.txt -- look"));
    let seen = "/ None\n/in Some([\"a.txt\"])\n/out Some([])\n/tmp None\n/in/.. None\n0 variables\n";
    assert_eq!(pool.read_folder("out"), files([("d/a.txt", seen), ("d/older", "kept")]));

    pool.ok(&format!("{EACH} -- echo --json --store={{in}} --"));
    assert_eq!(pool.read("out/d/b.csv"), b"[\"--json\", \"--store=/in/b.csv\", \"--\"]\n");
}

#[test]
fn a_bad_exit_fails_one_file_which_can_be_retried_with_another_program() {
    let pool = with_inputs(Pool::local(), &files([("a", "fine"), ("d/b", "bad start")]));
    let refusal = pool.fails("each --name shout tool.wasm --in in --out out");
    assert_eq!(refusal.code, 1);
    for part in ["d/b: the program exited with status 1", "this is no good", "taskbag retry"] {
        assert_has(&refusal.stderr, part);
    }
    assert_eq!(pool.read_folder("out"), files([("a", "FINE")]));

    fs::copy(&*PREVIEW1, pool.path("cat.wasm")).unwrap();
    pool.ok("swap shout cat.wasm");
    pool.ok("retry shout");
    pool.ok("wait shout --workers 1");
    assert_eq!(pool.read_folder("out/d"), files([("b", "bad start"), ("copy", "bad start")]));
}

#[test]
fn a_preview_1_command_keeps_its_exit_status() {
    let mut inputs = files([("a/in", "7 is wrong")]);
    inputs.insert("b/in".into(), letters(5 << 20));
    let pool = with_inputs(Pool::local(), &inputs);
    fs::copy(&*PREVIEW1, pool.path("cat.wasm")).unwrap();
    let status = pool.failed_job("each cat.wasm --in in --out out");
    let error = "a/in: the program exited with status 7\nstandard error ended with:\n  7 is wrong";
    assert_eq!(status["failures"][0]["error"], error);
    assert!(pool.read_folder("out") == ["b/in", "b/copy"].map(|path| (path.into(), letters(5 << 20))).into());
}

#[test]
fn a_task_keeps_to_its_limits() {
    let pool = with_inputs(Pool::local(), &[("a".into(), letters(2000))].into());
    for (options, arguments, cure) in [
        ("--max-write 1KB", "", "--max-write"),
        ("--max-write 1KB", "copy {in} {out}", "--max-write"),
        ("--memory 1MiB", "", "--memory"),
        ("--timeout 0.1 --attempts 1", "spin", "--timeout"),
    ] {
        let status = pool.failed_job(&format!("each {options} tool.wasm --in in --out out -- {arguments}"));
        assert_has(&status["failures"][0]["error"], cure);
        assert_eq!(pool.read_folder("out"), Files::new());
    }
}

#[test]
fn no_name_leaves_the_output_folder_or_replaces_an_input() {
    let pool = with_inputs(Pool::local(), &files([("d/a", "one")]));
    for path in ["{out}/../../x", "/out/../x", "../x", "/x", "{in}"] {
        assert_has(pool.fails(&format!("{EACH} -- write {path}")).stderr, "exited with status 1");
    }
    assert_eq!(pool.read_folder("out"), Files::new());

    pool.write_folder("elsewhere", &files([("a", "mine")]));
    symlink("../elsewhere", pool.path("out/d")).unwrap();
    assert_has(pool.fails(EACH).stderr, "out/d is a link");
    assert_eq!(pool.read_folder("elsewhere"), files([("a", "mine")]));

    symlink("in", pool.path("alias")).unwrap();
    for out in ["in", "in/new/deeper", "alias/out"] {
        let refusal = pool.fails(&format!("each tool.wasm --in in --out {out}"));
        assert_eq!(refusal.code, 2);
        assert_has(refusal.stderr, "is an input (--in)");
    }
    symlink("../elsewhere/a", pool.path("in/a")).unwrap();
    assert_has(pool.fails("each tool.wasm --in in --out elsewhere").stderr, "is an input (--in/a)");
    assert_eq!(pool.read_folder("in"), files([("a", "mine"), ("d/a", "one")]));
}

#[test]
fn a_path_that_two_tasks_write_fails_the_job_until_the_program_is_corrected() {
    let pool = with_inputs(Pool::local(), &files([("a", "one"), ("b", "two"), ("d/c", "three")]));
    fs::copy(&*PREVIEW1, pool.path("cat.wasm")).unwrap();
    let status = pool.failed_job("each --name clash cat.wasm --in in --out out");
    assert_eq!(status["state"], "failed");
    assert_has(status["error"].as_str().unwrap(), "in --out, 2 tasks wrote \"copy\"");
    assert!(!pool.path("out").exists());

    pool.ok("swap clash tool.wasm");
    pool.ok("retry clash");
    pool.ok("wait clash --workers 1");
    assert_eq!(pool.read_folder("out"), files([("a", "ONE"), ("b", "TWO"), ("d/c", "THREE")]));
}

#[test]
fn a_crash_is_called_the_programs() {
    let pool = with_inputs(Pool::local(), &files([("a", "")]));
    for (argument, cause) in [("abort", "a: the program crashed"), ("panic", "a: the program panicked at")] {
        assert_has(&pool.failed_job(&format!("{EACH} -- {argument}"))["failures"][0]["error"], cause);
    }
}

#[test]
fn a_redo_replaces_all_that_the_old_program_wrote() {
    let pool = with_inputs(Pool::local(), &files([("a/in", "one"), ("b/in", "two")]));
    fs::copy(&*PREVIEW1, pool.path("cat.wasm")).unwrap();
    pool.ok("each --name shout cat.wasm --in in --out out");
    assert_eq!(pool.read_folder("out").len(), 4);
    pool.ok("swap shout tool.wasm");
    pool.ok("redo shout cat.wasm");
    let status = pool.json("wait shout --workers 1 --out again");
    assert_eq!([&status["tasks"]["done"], &status["tasks"]["total"]], [2, 2]);
    assert_eq!(pool.read_folder("again"), files([("a/in", "ONE"), ("b/in", "TWO")]));
}

#[test]
fn what_cannot_run_is_refused_before_it_starts() {
    let pool = with_inputs(Pool::local(), &files([("a", "")]));
    assert_has(pool.fails("each simulator").stderr, "not a WASI command");
    assert_has(pool.fails(&format!("{EACH} --glob *.csv")).stderr, "nothing to do");
    assert_has(pool.fails("each tool.wasm --in in/a --out out").stderr, "takes a folder");
    assert_has(pool.fails("each tool.wasm --in in --out in/../tool.wasm").stderr, "is not a folder");
    assert_has(pool.fails("bag open tool.wasm --in in --out out").stderr, "taskbag each");
    assert!(pool.json_lines("status").is_empty());
}

fn a_killed_worker_loses_and_doubles_nothing(pool: Pool) {
    let inputs: Files = (0..60).map(|number| (format!("{}/{number}", number % 7), letters(2000 + number))).collect();
    let pool = with_inputs(pool, &inputs);
    let job = pool.ok("each --detach tool.wasm --in in --out out -- slowly");
    let worker = pool.spawn("worker --slots 1 --in-flight 1 --lease 2");
    pool.until_status(&job, "some files are done", |status| status["tasks"]["done"].as_u64() > Some(0));
    drop(worker);
    assert!(!pool.path("out").exists());

    let status = pool.json(&format!("wait {job} --workers 1"));
    assert_eq!([&status["tasks"]["done"], &status["tasks"]["total"]], [60, 60]);
    assert!(pool.read_folder("out") == in_capitals(&inputs));
    assert!(pool.blobs_of(&job).len() < 60, "small files share blobs");

    let stranger = pool.stranger();
    stranger.ok(&format!("wait {job}"));
    stranger.write("out/0/0", "edited");
    assert_has(stranger.fails(&format!("wait {job}")).stderr, "which you did not name");
    stranger.ok(&format!("wait {job} --out chosen"));
    assert!(stranger.read_folder("chosen") == in_capitals(&inputs));
}
