//! Finding a job in the list, and finding out what it was asked to do.

use serde_json::{Value, json};

use super::harness::Server;
use crate::support::{Pool, assert_has};

#[test]
fn jobs_are_found_by_their_names_and_files_and_the_list_follows_changes() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 0");
    let found = |query: &str| -> Value {
        server.get(&format!("jobs?{query}")).json().as_array().unwrap().iter().map(|job| job["name"].clone()).collect()
    };
    server.upload("wells", &[("Wells.csv".into(), b"lon,lat\n1,2\n".into())]).json();
    let options = json!({"file": "data:wells", "out": "Übersicht.gpkg"});
    let oldest = server.submit(json!({"plugin": "convert", "name": "oldest", "options": options}));
    let middle = server.submit(json!({"plugin": "simulator", "name": "middle"}));
    server.submit(json!({"plugin": "simulator", "name": "newest"}));
    assert_eq!(found("search=WELLS+übersicht"), json!(["oldest"]));
    assert_eq!(found("search=wells+simulator"), json!([]));
    assert_eq!(found(&format!("search={}", &middle[..10])), json!(["middle"]));
    assert_eq!(found("search=simul&offset=1"), json!(["middle"]));
    assert_eq!(found("owner=admin&limit=1"), json!(["newest"]));
    assert_eq!(found("owner=nobody"), json!([]));
    assert_eq!(server.get(&format!("jobs/{oldest}")).json()["output_names"], json!({"out": "Übersicht.gpkg"}));
    assert_has(server.get(&format!("jobs?search={}", "a".repeat(1001))).error(400), "1000 bytes");

    pool.ok("cancel newest");
    assert_eq!(found(""), json!(["newest", "middle", "oldest"]));
    assert_eq!(found("running_first=true"), json!(["middle", "oldest", "newest"]));
    assert_eq!(found("state=cancelled"), json!(["newest"]));
    pool.ok("rm middle");
    assert_eq!(found("state=running"), json!(["oldest"]));
}

#[test]
fn a_job_names_the_data_set_that_it_read_and_gives_its_request_back() {
    let pool = Pool::local();
    let server = Server::start(&pool, "--workers 0");
    server.upload("counties-2.csv", &[("counties.csv".into(), b"lon,lat\n1,2\n".into())]).json();
    let given = json!({
        "plugin": "convert@1", "options": {"file": "data:counties-2.csv", "out": "a.gpkg"}, "name": "weekly",
        "group": "big", "priority": -2, "seed": u64::MAX, "keep": true, "reuse": true, "net_rate": 0.0,
        "memory_bytes": 5 << 20, "written_bytes": 1000, "timeout_seconds": 1.5, "attempts": 7,
    });
    let job = server.submit(given.clone());
    assert_eq!(server.get(&format!("jobs/{job}")).json()["input_names"], json!({"file": "data:counties-2.csv"}));
    let request = server.get(&format!("jobs/{job}/request")).json();
    given.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(request[field], *value, "{field}"));
    let again = server.submit(request.clone());
    assert_eq!(server.get(&format!("jobs/{again}/request")).json(), request);
}
