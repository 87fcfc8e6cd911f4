//! The ordinary commands, with `--server` in place of the store.

use std::fs;
use std::io::Write;

use serde_json::json;

use super::support::Team;
use crate::support::{Pool, assert_has, in_repository, until};

#[test]
fn an_overlay_writes_the_same_files_and_leaves_no_input_behind() {
    let team = Team::start("--workers 1");
    let ann = team.add("ann");
    for pool in [&team.admin, &ann.pool] {
        for file in ["districts.gml", "districts.xsd", "lakes.gml", "lakes.xsd"] {
            fs::copy(in_repository("samples").join(file), pool.path(file)).unwrap();
        }
        fs::create_dir(pool.path("maps")).unwrap();
        pool.ok("run overlay --base districts.gml --overlay lakes.gml --out maps/out.gml");
    }
    for file in ["maps/out.gml", "maps/out.xsd"] {
        assert!(ann.pool.read(file) == team.admin.read(file), "{file}");
    }
    until("only the job is stored", || (ann.listed("du", "kind") == ["job"]).then_some(()));
    assert_eq!(ann.get("jobs/last").json()["input_names"]["base"], "districts.gml");

    let replacing = ann.pool.fails("run overlay --base districts.gml --overlay lakes.gml --out lakes.gml");
    assert_has(replacing.stderr, "lakes.gml");
    assert_eq!(ann.pool.json("data put lakes.gml")["companions"], json!(["xsd"]));
}

#[test]
fn folders_and_components_travel_from_files() {
    let team = Team::start("--workers 1");
    let ann = team.add("ann").pool;
    fs::copy(crate::guests::path("copier"), ann.path("copier.wasm")).unwrap();
    fs::create_dir_all(ann.path("in/deep")).unwrap();
    let files = [("a b", vec![1; 10]), ("deep/empty", Vec::new()), ("deep/large", vec![2; 5 << 20]), ("z", vec![3])];
    for (path, bytes) in &files {
        ann.write(&format!("in/{path}"), bytes);
    }
    let job = ann.ok("run --detach copier.wasm --source in --out copy");
    assert_eq!(ann.json(&format!("wait {job}"))["plugin"], "copier.wasm");
    for (path, bytes) in &files {
        assert!(ann.read(&format!("copy/{path}")) == *bytes, "{path}");
    }
    assert_eq!(ann.ok("--json data list"), "");
}

#[test]
fn bags_sweeps_and_logs_work_as_on_a_store() {
    let team = Team::start("--workers 1");
    let ann = team.add("ann").pool;
    for pool in [&team.admin, &ann] {
        pool.write("items.csv", "name,size\r\na,1\r\na,1\r\n=b,2.50\r\n");
        pool.ok("map --items items.csv --results results.csv simulator");
        pool.ok("bag open --name bag simulator");
        assert_eq!(pool.json("bag add bag items.csv")["added"], 3);
        assert_eq!(pool.json("bag add bag items.csv")["skipped"], 3);
    }
    assert_eq!(String::from_utf8(ann.read("results.csv")), String::from_utf8(team.admin.read("results.csv")));

    let mut taker = ann.spawn("bag results bag --take --follow");
    let mut adder = ann.spawn("bag add bag --id id --format jsonl");
    let mut pipe = adder.stdin();
    writeln!(pipe, r#"{{"id": "late"}}"#).unwrap();
    until("an item of an open pipe has its row", || taker.stdout().contains("late").then_some(()));
    writeln!(pipe, r#"{{"id": "late", "other": 1}}"#).unwrap();
    drop(pipe);
    assert_eq!(adder.exit().code(), Some(1));
    assert_has(adder.stderr(), "line 2: the id \"late\" belongs to an earlier item");
    ann.ok("bag close bag");
    assert!(taker.exit().success());
    assert_eq!((taker.stdout().lines().count(), ann.ok("bag results bag --take").as_str()), (4, ""));
    assert_eq!(ann.ok("bag results bag --csv").lines().count(), 5);
    assert_eq!(ann.json_lines("tasks bag --limit 2").len(), 2);

    let ann = ann.with_faulty_plugin();
    ann.ok("run --keep faulty.wasm --do flood-logs --amount 2");
    assert_eq!(
        ann.ok("logs last --follow"),
        team.admin.ok(&format!("logs {}", ann.status("last")["job"].as_str().unwrap()))
    );
    assert_has(ann.fails("logs last nonsense").stderr, "has no task");
    assert_eq!(ann.json("compare last faulty.wasm")["same"], 1);
    assert_eq!(ann.json("predict --workers 1,3 --sample-for 1 simulator")["predictions"][1]["workers"], 3);
}

#[test]
fn a_failed_job_is_mended_with_a_component_from_a_file() {
    let team = Team::start("--workers 1");
    let ann = team.add("ann").pool;
    ann.push_wrong_and_right_sum();
    ann.failed_job("run --name sales faulty@1 --do nothing --sales");
    ann.ok("swap sales right.wasm");
    assert_eq!(ann.json("retry sales")["discarded"], json!(["ann:faulty@1"]));
    assert_eq!(ann.json("wait sales")["state"], "done");
    assert_eq!(ann.ok("plugin rollback faulty"), "ann:faulty@1");
}

#[test]
fn a_pipeline_sends_its_files_and_reruns_only_after_a_change() {
    let team = Team::start("--workers 1");
    let ann = team.add("ann").pool;
    fs::create_dir_all(ann.path("work/in")).unwrap();
    fs::copy(crate::guests::path("copier"), ann.path("work/copier.wasm")).unwrap();
    let step = |name, source| {
        format!(
            "[[steps]]\nname = '{name}'\nplugin = 'copier.wasm'\noptions = {{ source = '{source}', out = '{name}' }}\n"
        )
    };
    ann.write("work/copy.toml", step("first", "in") + &step("second", "step:first/out"));
    for (text, runs) in [("old", true), ("old", false), ("new", true)] {
        ann.write("work/in/a", text);
        let run = ann.json("pipeline run work/copy.toml");
        assert_eq!((&run["name"], &run["steps"][1]["runs"]), (&json!("ann:copy"), &json!(runs)));
        assert_eq!(ann.read("work/second/a"), text.as_bytes());
    }
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_cure() {
    let team = Team::start("--workers 0");
    let ann = team.add("ann").pool;
    for (words, cure) in [
        ("worker", "give --store"),
        ("run --workers 2 simulator", "--workers needs the store"),
        ("run --name last simulator", "cannot name a job"),
        ("run --with other=simulator simulator", "has no import"),
        ("status --server pool.example.org", "https://pool.example.org"),
        ("status --server http://localhost --store here", "not both"),
    ] {
        let refusal = ann.fails(words);
        assert_has(&refusal.stderr, cure);
        assert_eq!(refusal.code, 2, "{words}");
    }
    assert_has(Pool::through_server(&team.server.url, "").fails("status").stderr, "put it in TASKBAG_TOKEN");
    assert_has(ann.fails("user list").stderr, "only an admin");
    assert_eq!(ann.ok(&format!("--json user list --store {}", team.admin.location)).lines().count(), 1);
}
