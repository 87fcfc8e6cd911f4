//! `taskbag serve`: the API, and what it refuses. The console's own tests are in `console/`.

mod catalog;
pub mod harness;
mod inspection;
mod redo;
mod refusals;
mod search;
mod streams;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::harness::{Server, conforms};
use crate::support::{Pool, assert_has, block_on, in_repository, on_both_stores};

on_both_stores!(uploaded_layers_give_the_same_file_as_the_command_line, a_job_outlives_its_server);

fn uploaded_layers_give_the_same_file_as_the_command_line(pool: Pool) {
    let server = Server::start(&pool, "--workers 1");
    for layer in ["districts", "lakes"] {
        let files = ["gml", "xsd"].map(|ending| {
            let name = format!("{layer}.{ending}");
            std::fs::copy(in_repository("samples").join(&name), pool.path(&name)).unwrap();
            (name.clone(), pool.read(&name))
        });
        assert_eq!(server.upload(layer, &files).json()["companions"], json!(["xsd"]));
    }
    let options = json!({"base": "data:districts", "overlay": "data:lakes", "out": "maps/out.gml"});
    let job = server.submit(json!({"plugin": "overlay", "options": options}));
    assert_eq!(server.wait(&job)["state"], "done");
    assert!(!pool.path("maps").exists(), "an output is a name, and no path on the server");

    pool.ok("run overlay --base districts.gml --overlay lakes.gml --out out.gml");
    let (expected, file) = (pool.read("out.gml"), format!("jobs/{job}/files/out.gml"));
    assert!(server.get(&file).body == expected);
    assert!(server.get(&format!("jobs/{job}/files/out.xsd")).body == pool.read("out.xsd"));
    let part = server.request("GET", &file).header("range", "bytes=10-19").send();
    assert_eq!((part.status, &part.body[..]), (206, &expected[10..20]));
    assert_eq!(part.header("content-range"), format!("bytes 10-19/{}", expected.len()));
    assert_eq!(server.request("GET", &file).header("range", "bytes=99999999-").send().status, 416);
}

/// Uploads a folder, and returns a finished job that has copied it to the folder `copy`.
fn copy_folder(server: &Server, files: &[(String, Vec<u8>)]) -> String {
    server.request("POST", "plugins").body(std::fs::read(crate::guests::path("copier")).unwrap()).send().json();
    assert_eq!(server.upload("source?folder=notes", files).json()["folder_files"], files.len());
    let job = server.submit(json!({"plugin": "copier", "options": {"source": "data:source", "out": "copy"}}));
    assert_eq!(server.wait(&job)["folders"], json!(["copy"]));
    job
}

#[test]
fn a_folder_is_uploaded_as_a_form_and_downloaded_as_an_archive() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 1");
    let long = format!("d/{}", "n".repeat(200));
    let job = copy_folder(&server, &[("%22a%22".into(), b"one".into()), (long.clone(), vec![7; 5000])]);
    let folder = format!("jobs/{job}/folders/copy");
    let listed = json!([{"path": "\"a\"", "bytes": 3}, {"path": long, "bytes": 5000}]);
    assert_eq!(server.get(&format!("{folder}/files")).json(), listed);
    assert_eq!(server.get(&format!("{folder}?path=%22a%22")).text(), "one");
    server.get(&format!("{folder}?path=b")).error(404);

    pool.write("copy.tar", server.get(&folder).body);
    let tar = std::process::Command::new("tar").args(["-xf", "copy.tar"]).current_dir(pool.path("")).status();
    assert!(tar.unwrap().success());
    assert_eq!((pool.read("copy/\"a\""), pool.read(&format!("copy/{long}"))), (b"one".into(), vec![7; 5000]));

    for paths in [["a", "../b"], ["a", "a"], ["a", "a/b"]] {
        server.upload("bad?folder=bad", &paths.map(|path| (path.into(), Vec::new()))).error(400);
    }
}

fn a_job_outlives_its_server(pool: Pool) {
    let first = Server::start(&pool, "--workers 1 --in-flight 1 --lease 1");
    let job = first.submit(json!({"plugin": "simulator", "options": {"tasks": 100, "think-ms": 200}}));
    pool.until_status(&job, "some tasks are done", |status| status["tasks"]["done"].as_u64() > Some(2));
    drop(first);
    assert_eq!(pool.status(&job)["state"], "running");
    assert_eq!(Server::start(&pool, "--workers 1").wait(&job)["result"], json!({"tasks": 100}));
}

#[test]
fn an_upload_of_several_parts_arrives_unchanged() {
    let (pool, bytes) = (Pool::local(), (0..2 * taskbag_protocol::PART_BYTES + 5).map(|at| (at % 251) as u8));
    let (server, bytes) = (Server::start(&pool, "--workers 0"), bytes.collect::<Vec<_>>());
    let stored = server.request("PUT", "data/big?file=C:%5Cmaps%5Cbig.bin").body(bytes.clone()).send().json();
    assert_eq!(stored["file"], "big.bin");
    let inside = pool.inside();
    let data = block_on(inside.data_set("big")).unwrap();
    assert!(block_on(inside.folder(&data.folder).get(&data.content)).unwrap() == bytes);
}

#[test]
fn an_open_bag_gives_each_row_to_one_taker() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 1");
    let job = server.submit(json!({"plugin": "simulator", "open_bag": true}));
    let add = |rows: &str| server.request("POST", &format!("jobs/{job}/items?id=name")).body(rows.into()).send();
    assert_eq!(add("name,size\na,1\nb,2\n").json(), json!({"added": 2, "skipped": 0}));
    assert_eq!(add(r#"{"name": "b", "size": "2"}"#).json(), json!({"added": 0, "skipped": 1}));
    assert_has(add(r#"{"name": "b"}"#).error(400), "an earlier item with other content");
    assert_has(add(r#"{"size": 3}"#).error(400), "line 1");
    server.post(&format!("jobs/{job}/close"), json!({})).json();

    let ids = |text: String| -> Vec<_> {
        text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].clone()).collect()
    };
    assert_eq!(ids(server.get(&format!("jobs/{job}/results?follow=true&ordered=true")).text()), ["a", "b"]);
    let take = || ids(server.post(&format!("jobs/{job}/take"), json!({})).text()).len();
    assert_eq!([take(), take()], [2, 0]);
    assert_eq!(server.get(&format!("jobs/{job}/results?format=csv")).text().lines().count(), 3);
}

#[test]
fn a_plugin_is_pushed_swapped_in_and_rolled_back() {
    let pool = Pool::local().with_faulty_plugin();
    let server = Server::start(&pool, "--workers 0");
    let job = server.submit(json!({"plugin": "simulator"}));
    let push = |wasm| server.request("POST", "plugins?name=simulator").body(wasm).send();
    assert_eq!(push(pool.read("faulty.wasm")).json()["plugin"], "simulator@2");
    push(b"no component".into()).error(400);

    let swap = |plugin: &str| server.post(&format!("jobs/{job}/swap"), json!({"plugin": plugin}));
    assert_has(swap("simulator@2").error(400), "does not fit");
    pool.save_bundled("simulator", "copy.wasm");
    assert_eq!(push(pool.read("copy.wasm")).json()["version"], 3);
    assert_eq!(swap("simulator").json()["plugin"], "simulator@3");
    assert_eq!(server.post("plugins/simulator/rollback", json!({})).json()["version"], 2);
}

#[test]
fn demand_and_metrics_follow_the_unfinished_work() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 0");
    let wanted = || server.get("demand").json()["wanted"].clone();
    assert_eq!(wanted(), 0);
    let job = server.submit(json!({"plugin": "simulator"}));
    assert_eq!(wanted(), 1);
    let metrics = server.get("/metrics").text();
    assert_has(&metrics, "taskbag_jobs{state=\"running\"} 1\n");
    assert_has(&metrics, format!("taskbag_tasks{{job_id=\"{job}\",state=\"unfinished\"}} 1\n").as_str());
    assert_eq!(server.post(&format!("jobs/{job}/cancel"), json!({})).json()["state"], "cancelled");
    assert_eq!(wanted(), 0);
    server.post(&format!("jobs/{job}/retry"), json!({})).error(409);
}

#[test]
fn every_json_answer_is_as_the_description_says() {
    let pool = Pool::local().with_faulty_plugin();
    let server = Server::start(&pool, "--workers 1");
    server.request("POST", "plugins").body(pool.read("faulty.wasm")).send().json();
    server.upload("notes", &[("notes.txt".into(), b"text".into())]).json();
    let jobs = [json!({"do": "flood-logs", "amount": 2}), json!({"do": "permanent"})];
    let [job, _] = jobs.map(|options| {
        let job = server.submit(json!({"plugin": "faulty", "options": options, "keep": true}));
        server.wait(&job);
        job
    });
    let folder_job = copy_folder(&server, &[("a".into(), Vec::new())]);
    let steps = [json!({"name": "a", "plugin": "simulator", "not_before": "1h"})];
    server.post("pipelines", json!({"name": "one", "steps": steps})).json();
    let (description, mut checked) = (server.get("openapi.json").json(), BTreeSet::new());
    let mut check = |method: &str, path: &str, body: Value| {
        let schema = &description["paths"][path][method]["responses"]["200"]["content"]["application/json"]["schema"];
        if !schema.is_null() {
            let filled = path.replace("{job}/folders/{name}", &format!("{folder_job}/folders/copy"));
            let filled = filled.replace("pipelines/{name}", "pipelines/one").replace("{kind}/{name}", "data/notes");
            let request = server.request(method, &filled.replace("{job}", &job).replace("{plugin}", "faulty"));
            conforms(&request.json(&body).send().json(), schema, &description, path);
            checked.insert(path.to_owned());
        }
    };
    description["paths"].as_object().unwrap().keys().for_each(|path| check("get", path, json!({})));
    check("post", "/api/v1/jobs/{job}/compare", json!({"plugin": "faulty"}));
    check("post", "/api/v1/predict", json!({"plugin": "simulator"}));
    check("post", "/api/v1/check", json!({"plugin": "simulator"}));
    assert!(checked.len() >= 14, "{checked:?}");
}
