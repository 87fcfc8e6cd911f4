//! Mistakes with data sets and plugins, and how they are mended.

use serde_json::json;

use super::harness::Server;
use crate::support::{Pool, assert_has};

#[test]
fn a_data_set_may_be_named_in_any_script() {
    let pool = Pool::local();
    for name in ["行政区域.csv", "क्षेत्र.csv", "areas.csv"] {
        pool.write(name, "lon,lat\n1,2\n");
        assert_eq!(pool.ok(&format!("data put {name}")).trim(), format!("data:{name}"));
    }
    let server = Server::start(&pool, "--workers 0");
    assert_eq!(server.request("DELETE", "data/क्षेत्र.csv").send().status, 204);
    let stored = server.get("data").json();
    assert_eq!([&stored[0]["name"], &stored[1]["name"]], ["areas.csv", "行政区域.csv"]);
    server.submit(json!({"plugin": "inspect", "options": {"file": "data:行政区域.csv"}}));
}

#[test]
fn a_companion_is_added_later_and_a_refused_one_changes_nothing() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 0 --max-upload 1KB");
    let file = |name: &str, bytes: usize| (name.to_owned(), vec![7; bytes]);
    let add = |name: &str, files| {
        server.request("POST", &format!("data/{name}/companions")).form(files, "--edge--\r\n").send()
    };
    server.upload("parcels", &[file("parcels.shp", 500), file("parcels.dbf", 10)]).json();
    let [both, twice, large] = [
        vec![file("parcels.SHX", 1), file("parcels.dbf", 2)],
        vec![file("parcels.prj", 1), file("parcels.prj", 1)],
        vec![file("parcels.prj", 600)],
    ];
    assert_eq!(add("parcels", &both).json()["companions"], json!(["dbf", "shx"]));
    assert_has(add("parcels", &twice).error(400), "an extension of its own");
    add("parcels", &large).error(413);
    add("other", &both).error(404);
    assert_eq!(server.get("data").json()[0]["bytes"], 503);
}

#[test]
fn a_component_of_another_kind_takes_a_name_only_by_force() {
    let pool = Pool::local();
    pool.save_bundled("clipper-geo", "clipper.wasm");
    let server = Server::start(&pool, "--workers 0");
    let push = |query: &str| server.request("POST", &format!("plugins?{query}")).body(pool.read("clipper.wasm")).send();
    let refusal = "overlay@1 is a plugin that runs jobs, and this is a component for the import clipper";
    assert_has(push("name=overlay").error(409), refusal);
    assert_has(pool.fails("plugin push clipper.wasm --name overlay").stderr, refusal);
    assert_eq!(push("name=clipper-exact").json()["version"], 2);
    assert_eq!(push("name=overlay&force=true").json()["version"], 2);
    assert_eq!(pool.ok("plugin push clipper.wasm --name simulator --force").trim(), "simulator@2");
}

#[test]
fn a_check_gives_the_first_tasks_fault_and_leaves_no_job() {
    let pool = Pool::local().with_faulty_plugin();
    pool.ok("plugin push faulty.wasm");
    let server = Server::start(&pool, "--workers 0");
    let failed = server.post("check", json!({"plugin": "faulty", "options": {"do": "permanent"}})).json();
    assert!(failed["error"].is_string() && failed["result"].is_null(), "{failed}");
    assert!(server.post("check", json!({"plugin": "simulator"})).json()["error"].is_null());
    assert_eq!(server.get("jobs").json(), json!([]));
}
