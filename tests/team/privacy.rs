//! What one user can learn of, or do with, another's jobs and names.

use serde_json::json;

use super::support::Team;
use crate::support::{assert_has, until};

#[test]
fn each_user_has_names_of_their_own_and_sees_only_what_is_shared() {
    let team = Team::start("--workers 1");
    let (ann, bob) = (team.add("ann"), team.add("bob"));
    for (pool, text) in [(&ann.pool, "one"), (&bob.pool, "two words"), (&team.admin, "three words here")] {
        pool.write("notes.txt", text);
        pool.ok("data put notes.txt");
    }
    let count = |name: &str| format!("run word-count --text data:{name} --out counts.tsv");
    let job =
        ann.pool.json(&count("notes.txt").replace("run", "run --name nightly"))["job"].as_str().unwrap().to_owned();
    assert_eq!(bob.listed("data list", "name"), ["bob:notes.txt"]);
    assert!(bob.listed("status", "job").is_empty());
    assert_eq!(bob.listed("du", "owner"), ["bob"]);
    for words in [&count("ann:notes.txt"), &count("admin:notes.txt"), "run data:ann:notes.txt", "status last"] {
        assert_has(bob.pool.fails(words).stderr, "this store has no");
    }
    for job in [&job, &job[..8], "nightly"] {
        assert_has(bob.pool.fails(&format!("run --after {job} simulator")).stderr, "this store has no job");
    }

    ann.pool.ok("share data:notes.txt bob");
    ann.pool.ok("share nightly everyone");
    bob.pool.ok(&count("ann:notes.txt"));
    assert_eq!(bob.pool.status(&job)["owner"], "ann");
    assert_has(bob.pool.fails("status nightly").stderr, "this store has no job");
    assert_has(bob.pool.fails("data rm ann:notes.txt").stderr, "not change it");

    // A share ends with the name, and the admins' name is written in full where one's own hides it.
    team.server.request("PUT", "shares/data/notes.txt/everyone").json(&json!({"access": "read"})).send().json();
    ann.pool.ok("data rm notes.txt");
    ann.pool.ok("data put notes.txt");
    assert_eq!(bob.listed("data list", "name"), ["bob:notes.txt", "admin:notes.txt"]);
    assert_has(team.admin.ok("du"), "of bob");
}

#[test]
fn a_users_push_changes_nobody_elses_plugin() {
    let team = Team::start("--workers 1");
    let (ann, bob) = (team.add("ann"), team.add("bob"));
    let ann_pool = ann.pool.with_faulty_plugin();
    assert_eq!(ann_pool.ok("plugin push faulty.wasm --name simulator"), "ann:simulator@1");
    assert_eq!(ann_pool.json("run simulator --do nothing")["plugin"], "ann:simulator@1");
    assert_eq!(ann_pool.json("run admin:simulator --tasks 1")["plugin"], "simulator@1");
    assert_eq!(bob.pool.json("run simulator --tasks 1")["plugin"], "simulator@1");
    assert!(!bob.listed("plugin list", "owner").contains(&"ann".into()));
    assert_has(bob.pool.fails("plugin rm simulator").stderr, "not change it");
}

#[test]
fn reuse_and_keys_stay_within_a_user() {
    let team = Team::start("--workers 1");
    let (ann, bob) = (team.add("ann"), team.add("bob"));
    let first = ann.pool.json("run --reuse --key k simulator --tasks 3");
    let others = bob.pool.json("run --reuse --key k simulator --tasks 3");
    assert!(others["job"] != first["job"] && others["reused"] == 0, "{others}");
    assert_ne!(ann.pool.json("run --reuse simulator --tasks 3")["reused"], 0);
}

#[test]
fn a_schedule_stops_following_a_data_set_that_is_no_longer_shared() {
    let team = Team::start("--workers 1");
    let (ann, bob) = (team.add("ann"), team.add("bob"));
    ann.pool.write("notes.txt", "public");
    ann.pool.ok("data put notes.txt");
    ann.pool.ok("share data:notes.txt bob");
    let job = json!({"plugin": "word-count", "options": {"text": "data:ann:notes.txt", "out": "counts.tsv"}});
    bob.call("POST", "schedules", &json!({"name": "often", "cron": "* * * * * *", "job": job})).json();
    ann.pool.ok("unshare data:notes.txt bob");
    ann.pool.write("notes.txt", "private");
    ann.pool.ok("data put notes.txt");

    let jobs_so_far = bob.listed("status", "job").len();
    until("the schedule fires again", || (bob.listed("status", "job").len() > jobs_so_far + 1).then_some(()));
    bob.pool.ok("wait last");
    assert_eq!(bob.pool.read("counts.tsv"), b"public\t1\n");
}
