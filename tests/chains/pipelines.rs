//! `taskbag pipeline`.

use std::fs;

use serde_json::{Value, json};

use super::support::tasks_run;
use crate::support::{Pool, assert_has, in_repository, until};

const TWO_COPIES: &str = r#"
[[steps]]
name = "second"
plugin = "copier.wasm"
options = { source = "step:first/last", last = "c.txt" }

[[steps]]
name = "first"
plugin = "copier.wasm"
options = { source = "a.txt", last = "b.txt" }
"#;

fn steps_where(status: &Value, condition: impl Fn(&Value) -> bool) -> Vec<&str> {
    let steps = status["steps"].as_array().unwrap().iter().filter(|step| condition(step));
    steps.map(|step| step["name"].as_str().unwrap()).collect()
}

fn steps_that_ran(status: &Value) -> Vec<&str> {
    steps_where(status, |step| tasks_run(step) > 0)
}

fn with_two_copies() -> Pool {
    let pool = Pool::local().with_copier_and_tool();
    pool.write("a.txt", "text");
    pool.write("copies.toml", TWO_COPIES);
    pool
}

#[test]
fn the_hurricane_pipeline_runs_only_what_an_edit_affects() {
    let pool = Pool::local();
    fs::create_dir(pool.path("storm")).unwrap();
    for sample in fs::read_dir(in_repository("samples/hurricane")).unwrap().map(Result::unwrap) {
        fs::copy(sample.path(), pool.path("storm").join(sample.file_name())).unwrap();
    }
    let run = "pipeline run storm/hurricane.toml";
    // One command that compiled all six plugins could time out on a busy machine.
    for step in steps_where(&pool.json(&format!("{run} --detach")), |_| true) {
        pool.ok(&format!("wait {step} --workers 1"));
    }
    assert_eq!(steps_that_ran(&pool.json("pipeline status hurricane")).len(), 10);
    let moves = String::from_utf8(pool.read("storm/moves.csv")).unwrap();
    assert_has(&moves, "Harbour School,400");
    assert_has(String::from_utf8(pool.read("storm/island.csv")).unwrap(), "6,170000");

    fs::remove_file(pool.path("storm/moves.csv")).unwrap();
    assert_eq!(steps_that_ran(&pool.json(run)), [""; 0]);
    assert_eq!((pool.read("storm/moves.csv"), pool.json_lines("status").len()), (moves.into(), 10));

    let shelters = String::from_utf8(pool.read("storm/shelters.csv")).unwrap();
    pool.write("storm/shelters.csv", shelters.replace("Harbour School,400", "Harbour School,450"));
    let plan = pool.json(&format!("{run} --dry-run"));
    assert_eq!(steps_where(&plan, |step| step["runs"] == true), ["exposed", "safe", "moves"]);
    assert_eq!([1, 3].map(|step| &plan["steps"][step]["reason"]), ["--base changed", "it needs exposed, which runs"]);
    assert_eq!(pool.json_lines("status").len(), 10);
    assert_eq!(steps_that_ran(&pool.json(run)), ["exposed", "safe", "moves"]);
    assert_has(String::from_utf8(pool.read("storm/moves.csv")).unwrap(), "Harbour School,450");
}

#[test]
fn workers_finish_a_pipeline_whose_submitter_is_killed() {
    let pool = with_two_copies();
    let submitter = pool.spawn("pipeline run copies.toml --workers 0");
    until("it is accepted", || submitter.stderr().contains("is submitted").then_some(()));
    drop(submitter);
    assert_eq!(steps_where(&pool.json("pipeline status copies"), |step| step["state"] == "waiting"), ["second"]);

    let _worker = pool.worker("--slots 1");
    until("it is done", || (pool.json("pipeline status copies")["state"] == "done").then_some(()));
    assert_eq!(steps_that_ran(&pool.json("pipeline run copies.toml --workers 0")), [""; 0]);
    assert_eq!(pool.read("c.txt"), b"text");
}

#[test]
fn a_step_whose_input_comes_out_the_same_is_reused() {
    let pool = with_two_copies();
    pool.ok("pipeline run copies.toml");
    // As Notepad saves it.
    pool.write("copies.toml", format!("\u{feff}{TWO_COPIES}seed = 1\n").replace('\n', "\r\n"));
    assert_eq!(steps_that_ran(&pool.json("pipeline run copies.toml")), ["first"]);
}

#[test]
fn a_failed_step_stops_only_those_that_need_it_and_runs_again() {
    let pool = with_two_copies().with_faulty_plugin();
    let faulty = |action| {
        format!(
            "{TWO_COPIES}after = ['faulty']\n[[steps]]\nname = 'faulty'\nplugin = 'faulty.wasm'\noptions.do = '{action}'\n"
        )
    };
    let other = "[[steps]]\nname = 'other'\nplugin = 'faulty.wasm'\noptions.do = 'nothing'\nseed = 1";
    pool.write("copies.toml", faulty("permanent") + other);
    let failed = pool.failed_job("pipeline run copies.toml");
    assert_eq!(steps_where(&failed, |step| step["state"] == "failed"), ["faulty", "first", "second"]);
    assert_has(&failed["steps"][2]["error"], "this can never work");
    pool.write("copies.toml", faulty("nothing") + other);
    assert_eq!(steps_that_ran(&pool.json("pipeline run copies.toml")), ["faulty", "first", "second"]);
}

#[test]
fn bags_in_a_pipeline_run_only_their_changed_items() {
    let pool = Pool::local();
    let first = "[[steps]]\nname = 'first'\nplugin = 'simulator'\nitems = 'rows.csv'\n";
    let second =
        "[[steps]]\nname = 'second'\nplugin = 'simulator'\nitems_from = 'first'\nresults = 'out.jsonl'\nseed = 1";
    pool.write("bags.toml", [first, second].concat());
    pool.write("rows.csv", "word\none\ntwo\n");
    pool.ok("pipeline run bags.toml");
    pool.write("rows.csv", "word\none\nthree\n");
    let status = pool.json("pipeline run bags.toml");
    assert_eq!([0, 1].map(|step| tasks_run(&status["steps"][step])), [1, 1]);
    let rows = serde_json::Deserializer::from_slice(&pool.read("out.jsonl"))
        .into_iter::<Value>()
        .map(|row| row.unwrap()["result"].clone())
        .collect::<Value>();
    assert_eq!(rows, json!([{"word": "one"}, {"word": "three"}]));
}

#[test]
fn a_faulty_pipeline_is_refused_before_any_step_starts() {
    let pool = with_two_copies();
    for (right, wrong, message) in [
        ("\"a.txt\"", "'step:second/last'", "second needs first needs second"),
        ("step:first", "step:frist", "needs \"frist\", which is no step"),
        ("first/last", "first/out", "the step second: --source names the output \"out\" of first"),
        ("last = \"c", "lats = \"c", "the step second: copier has no option --lats"),
        ("plugin = \"copier.wasm\"", "plugin = 'nothing'", "the step second: this store has no plugin nothing"),
        ("options = { source = \"a", "option = { source = \"a", "line 10"),
        ("c.txt", "b.txt", "would both be written"),
        ("c.txt", "a.txt", "which is an input (--source of the step first)"),
        ("\"second\"", "'first'", "two steps are named first"),
        ("\"step:first/last\"", "'data:nothing'", "has no data set nothing"),
    ] {
        pool.write("copies.toml", TWO_COPIES.replacen(right, wrong, 1));
        let error = pool.fails("pipeline run copies.toml").stderr;
        assert_has(&error, message);
        assert_has(&error, "copies.toml");
    }
    assert_eq!((pool.json_lines("status").len(), pool.json_lines("pipeline list").len()), (0, 0));
}
