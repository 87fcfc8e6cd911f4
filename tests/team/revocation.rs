//! Taking a token or a share away, also from a request that is under way.

use serde_json::json;

use super::support::Team;
use crate::support::{assert_has, block_on, until};

#[test]
fn a_revoked_token_ends_its_streams_and_tickets_and_no_other() {
    let team = Team::start("--workers 0");
    let ann = team.add("ann");
    let spare = team.admin.json("user token ann")["token"].as_str().unwrap().to_owned();
    let job = ann.submit(json!({"plugin": "simulator", "open_bag": true}));
    let ticket = ann.get(&format!("jobs/{job}/ticket")).json()["ticket"].as_str().unwrap().to_owned();
    let with_ticket = || team.server.request("GET", &format!("jobs/{job}/results?ticket={ticket}")).token(None).send();
    assert_eq!(with_ticket().status, 200);
    let streams = ["events", "results?follow=true", "logs/stream?follow=true"]
        .map(|route| team.server.request("GET", &format!("jobs/{job}/{route}")).token(Some(&ann.token)).open());
    let mut waiting = ann.pool.spawn(&format!("wait {job}"));
    until("the command waits", || waiting.stderr().contains("The bag is open").then_some(()));

    let user = team.admin.json("user list");
    assert!(!user.to_string().contains(&ann.token));
    team.admin.ok(&format!("user revoke ann {}", user["tokens"][0]["id"].as_str().unwrap()));
    for stream in streams {
        assert!(stream.status().is_success() && block_on(stream.bytes()).is_err());
    }
    assert_eq!(waiting.exit().code(), Some(1));
    assert_has(waiting.stderr(), "does not accept the token");
    assert_eq!([ann.get("jobs").status, with_ticket().status], [401, 401]);
    assert_eq!(team.server.request("GET", "jobs").token(Some(&spare)).send().status, 200);
}

#[test]
fn the_end_of_a_share_ends_its_stream() {
    let team = Team::start("--workers 0");
    let (ann, bob) = (team.add("ann"), team.add("bob"));
    let job = ann.pool.ok("bag open simulator");
    ann.pool.ok("share last bob");
    let stream = team.server.request("GET", &format!("jobs/{job}/events")).token(Some(&bob.token)).open();
    ann.pool.ok("unshare last bob");
    assert!(stream.status().is_success() && block_on(stream.bytes()).is_err());
}

#[test]
fn a_new_user_inherits_nothing_from_an_old_one_of_that_name() {
    let team = Team::start("--workers 0");
    let (ann, bob) = (team.add("ann"), team.add("bob"));
    let shared = ann.pool.ok("bag open simulator");
    ann.pool.ok("share last bob");
    let own = bob.pool.ok("bag open simulator");
    bob.pool.ok("schedule add yearly --cron @yearly simulator");

    team.admin.ok("user rm bob");
    assert_eq!(team.admin.ok("--json schedule list"), "");
    assert_has(team.admin.fails("user add bob").stderr, "still owns");
    team.admin.ok(&format!("rm {own}"));
    assert_eq!(team.add("bob").get(&format!("jobs/{shared}")).status, 404);
    assert_eq!(bob.get("jobs").status, 401);

    let changes = team.admin.json_lines("changes");
    let oldest_first =
        changes.iter().rev().map(|change| format!("{} {}", change["user"], change["action"]).replace('"', ""));
    let expected = "admin add, admin add, ann submit, ann share, bob submit, bob add, admin remove, admin add";
    assert_eq!(Vec::from_iter(oldest_first).join(", "), expected);
    assert_has(&changes[4]["target"], &format!("job {shared} with bob"));
}
