//! `taskbag schedule`. The simulation checks how often a schedule fires.

use super::support::COPY;
use crate::support::{Pool, Process, assert_has, until};

fn add(pool: &Pool, cron: &str, words: &str) -> Process {
    let mut command = pool.command("schedule add --cron");
    command.arg(cron).args(words.split_whitespace());
    Process::spawn(command)
}

/// Waits until the schedule's latest job has written `text` as `file`.
fn until_written(pool: &Pool, schedule: &str, file: &str, text: &str) {
    until("a scheduled job has run", || {
        let job =
            pool.json_lines("status").into_iter().find(|job| job["schedule"] == schedule && job["state"] == "done")?;
        pool.ok(&format!("wait {} --out {file}", job["job"].as_str().unwrap()));
        (pool.read(file) == text.as_bytes()).then_some(())
    });
}

#[test]
fn a_schedule_follows_its_data_set_and_keeps_its_files() {
    let pool = Pool::local().with_copier_and_tool();
    pool.write("a.txt", "old");
    pool.ok("data put a.txt");
    add(&pool, "* * * * * *", &format!("uploaded --zone Europe/Berlin {COPY} a.txt --last b.txt")).finish();
    add(&pool, "* * * * * *", &format!("followed {COPY} data:a.txt --last b.txt")).finish();
    pool.write("a.txt", "new");
    pool.ok("data put a.txt");

    let worker = pool.worker("--slots 1 --lease 1");
    until_written(&pool, "uploaded", "c.txt", "old");
    until_written(&pool, "followed", "c.txt", "new");
    drop(worker);
    pool.ok("data rm a.txt");
    pool.ok("gc --older-than 0");
    let _worker = pool.worker("--slots 1 --lease 1");
    until_written(&pool, "followed", "d.txt", "new");

    pool.ok("schedule rm uploaded");
    assert_eq!(pool.json_lines("schedule list").len(), 1);
}

#[test]
fn a_faulty_schedule_is_refused() {
    let pool = Pool::local();
    add(&pool, "@daily", "taken --not-before 2999-01-01T00:00:00Z simulator").finish();
    assert_eq!(pool.json("schedule list")["next"], "2999-01-01T00:00:00.000Z");
    for (cron, words, message) in [
        ("61 * * * *", "a simulator", "is no cron expression"),
        ("0 0 30 2 *", "a simulator", "no time to come"),
        ("0 0 * * *", "a --zone Mars/Olympus simulator", "is no time zone"),
        ("0 0 * * *", "a --key k simulator", "takes no key"),
        ("0 0 * * *", "taken simulator", "already"),
    ] {
        let mut process = add(&pool, cron, words);
        assert!(!process.exit().success());
        assert_has(process.stderr(), message);
    }
    assert_has(pool.fails("schedule rm a").stderr, "has no schedule a");
}
