//! Pipelines, schedules and keys over HTTP.

use serde_json::json;

use crate::server::harness::{READ_TOKEN, Server, conforms};
use crate::support::{Pool, assert_has, until};

#[test]
fn a_pipeline_a_schedule_and_a_key_work_over_http() {
    let pool = Pool::local().with_copier_and_tool();
    pool.ok("plugin push copier.wasm");
    let server = Server::start(&pool, "--workers 1");
    let description = server.get("openapi.json").json();
    let assert_is =
        |value, name: &str| conforms(value, &description["components"]["schemas"][name], &description, name);
    server.upload("a", &[("a.txt".into(), "text".into())]).json();
    let copy = |name, source| json!({"name": name, "plugin": "copier", "options": {"source": source, "last": "b.txt"}});

    let pipeline = json!({"name": "copies", "steps": [copy("first", "data:a"), copy("second", "step:first/last")]});
    let plan = server.post("pipelines?dry_run=true", pipeline.clone()).json();
    assert_is(&plan, "Pipeline");
    assert_eq!((&plan["steps"][1]["needs"], server.get("pipelines").json()), (&json!(["first"]), json!([])));
    assert_eq!(server.post("pipelines", pipeline).status, 201);
    until("it is done", || (server.get("pipelines/copies").json()["state"] == "done").then_some(()));
    assert_eq!(server.get("jobs/second/files/b.txt").text(), "text");
    server.request("DELETE", "pipelines/copies").send().text();
    server.get("pipelines/copies").error(404);

    pool.write("a.txt", "the server's own");
    let local_items = json!({"name": "a", "plugin": "simulator", "items": "a.txt"});
    for step in [copy("a", "a.txt"), local_items, json!({"name": "a", "plugin": "./copier.wasm"})] {
        server.post("pipelines", json!({"name": "local", "steps": [step]})).error(400);
    }

    let schedule = json!({"name": "yearly", "cron": "@yearly", "job": copy("third", "job:second/last")});
    let added = server.post("schedules", schedule.clone()).json();
    assert_is(&added, "Schedule");
    server.post("schedules", schedule).error(409);
    assert_has(server.request("DELETE", "jobs/second").send().error(409), "the schedule yearly");
    server.request("DELETE", "schedules/yearly").send().text();
    assert_eq!(server.get("schedules").json(), json!([]));

    let keyed = json!({"plugin": "simulator", "key": "k", "not_before": "1h"});
    assert_eq!(server.submit(keyed.clone()), server.submit(keyed));
    server.post("jobs", json!({"plugin": "simulator", "key": "k", "seed": 1})).error(409);
    server.request("POST", "notices/secret").json(&json!({})).token(Some(READ_TOKEN)).send().error(403);
}
