//! Grants, limits, and turns on the workers.

use serde_json::json;

use super::support::Team;
use crate::support::{assert_has, until};

#[test]
fn a_job_may_name_only_what_is_granted_to_whoever_gives_it_code_or_items() {
    let team = Team::start("--workers 0");
    let (ann, bob) = (team.add("ann --secrets key --groups big --hosts *.example.org"), team.add("bob"));
    for (options, cure) in
        [("--secret other", "--secrets"), ("--group small", "--groups"), ("--allow-net *", "--hosts")]
    {
        for command in ["run --detach", "schedule add x --cron @yearly"] {
            assert_has(
                ann.pool.fails(&format!("{command} {options} simulator")).stderr,
                &format!("user set ann {cure}"),
            );
        }
    }
    let job = ann.pool.ok("bag open --secret key --group big --allow-net *.maps.example.org:443 simulator");
    ann.pool.ok("share last bob --write");
    bob.pool.write("items.jsonl", "1\n");
    for words in [format!("swap {job} simulator"), format!("bag add {job} items.jsonl")] {
        assert_has(bob.pool.fails(&words).stderr, "bob may not use the secret key");
    }
    bob.pool.ok(&format!("cancel {job}"));

    ann.pool.ok("schedule add x --cron @yearly --secret key simulator");
    assert_has(team.admin.fails("user set ann --secrets=").stderr, "the schedule ann:x uses the secret key");
    assert_eq!(team.admin.json("user set ann --groups=")["secrets"], json!(["key"]));
}

#[test]
fn a_job_ends_while_another_users_tasks_hold_every_slot_for_ever() {
    let team = Team::start("--workers 1");
    let (flooder, other) = (team.add("flooder").pool.with_faulty_plugin(), team.add("other"));
    let endless = flooder.ok("run --detach --priority 9 faulty.wasm --do loop --tasks 50");
    flooder.until_running(&endless, 1);
    assert_eq!(other.pool.json("run simulator --tasks 20")["state"], "done");
    assert_eq!(other.pool.json("workers")["running"], json!([]));
    assert_eq!(flooder.status(&endless)["state"], "running");
}

#[test]
fn the_limit_on_running_tasks_holds_across_workers() {
    let team = Team::start("--workers 1");
    let _second = team.admin.worker("--slots 1");
    let ann = team.add("ann --max-tasks 3").pool.with_faulty_plugin();
    let jobs = [(); 2].map(|()| ann.ok("run --detach faulty.wasm --do sleep --tasks 20"));
    let running = || -> usize {
        team.admin.json_lines("workers").iter().map(|worker| worker["running"].as_array().unwrap().len()).sum()
    };
    // Without the limit the tasks would start together, so the count would jump past it.
    assert_eq!(until("the tasks run", || Some(running()).filter(|count| *count >= 3)), 3);
    team.admin.ok("user set ann --max-tasks none");
    until("the other tasks run", || (running() == 20 * jobs.len()).then_some(()));
}

#[test]
fn the_limit_on_stored_bytes_refuses_uploads_and_stops_jobs_until_there_is_room() {
    let team = Team::start("--workers 1");
    let ann = team.add("ann --max-stored 4MiB");
    ann.pool.write("a.txt", vec![b'a'; 3 << 20]);
    ann.pool.ok("data put a.txt");
    assert_has(ann.pool.fails("data put a.txt --name b").stderr, "ann may store 4.0 MiB");
    let streamed = team.server.request("PUT", "data/b").token(Some(&ann.token)).chunked(vec![0; (1 << 20) + 1]).send();
    assert_has(streamed.error(413), "limit on stored bytes");
    ann.pool.ok("data rm a.txt");
    ann.pool.ok("data put a.txt --name b");

    team.admin.write("faulty.wasm", std::fs::read(crate::guests::path("faulty")).unwrap());
    team.admin.ok("plugin push faulty.wasm");
    team.server.request("PUT", "shares/plugins/faulty/ann").json(&json!({"access": "read"})).send().json();
    let job = ann.pool.ok("run --detach faulty --do sleep");
    team.server.request("PUT", "users/ann").json(&json!({"max_stored_bytes": 1 << 20})).send().json();
    assert_has(&ann.pool.failed_job(&format!("wait {job}"))["error"], "over the limit on stored bytes");
    assert_has(ann.pool.fails(&format!("retry {job}")).stderr, "ann may store 1.0 MiB");
    ann.pool.ok("data rm b");
    assert_eq!(ann.pool.json(&format!("retry {job}"))["state"], "running");
}
