//! Stores that the first release wrote, and processes whose store is upgraded under them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use taskbag_protocol::Env;
use taskbag_storage::simulation::{Chaos, Faults, Moment};
use taskbag_storage::{Condition, FORMAT, Store};
use tokio::time::sleep;

use crate::support::{Pool, Process, assert_has, block_on, in_repository, until};

const FIXTURE: &str = "tests/fixtures/format-1";

/// By partition and key.
type Rows = BTreeMap<(String, String), Bytes>;

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// A copy of the released store, and what the release said of it.
fn released_store() -> (Pool, Value) {
    let pool = Pool::local();
    copy_folder(&in_repository(FIXTURE), &pool.path(""));
    let released = serde_json::from_slice(&pool.read("released.json")).unwrap();
    (pool, released)
}

async fn rows_of(store: &Store) -> Rows {
    let mut rows = Rows::new();
    for partition in store.table.partitions().await.unwrap() {
        let found = store.table.scan(&partition, "").await.unwrap();
        rows.extend(found.into_iter().map(|row| ((partition.clone(), row.key), row.value)));
    }
    rows
}

fn released_rows() -> Rows {
    let (pool, _) = released_store();
    block_on(rows_of(pool.inside().store()))
}

async fn fill_in_format_1(store: &Store, rows: &Rows) {
    store.format.set(1).await.unwrap();
    for ((partition, key), value) in rows {
        store.table.put(partition, key, value.clone(), Condition::Always).await.unwrap();
    }
}

async fn in_memory(rows: &Rows) -> taskbag_protocol::Pool {
    let store = Store::in_memory();
    fill_in_format_1(&store, rows).await;
    taskbag_protocol::Pool::new(store, Env::system())
}

/// The migration waits for the killed worker's reports, which takes no time here.
fn in_virtual_time(test: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(test);
}

#[test]
fn a_local_store_of_the_first_release_opens_whole_and_its_jobs_go_on() {
    let (pool, released) = released_store();
    let status = pool.status(released["finished"]["job"].as_str().unwrap());
    for (field, value) in released["finished"].as_object().unwrap() {
        assert_eq!(&status[field], value, "{field}");
    }
    // The release had no folders or users, and so did not print these keys.
    let mut data = released["data"].clone();
    data["folder_files"] = Value::Null;
    data["owner"] = "admin".into();
    assert_eq!(pool.json("data list"), data);
    assert_eq!(block_on(pool.inside().history("simulator")).unwrap().unwrap().versions.len(), 1);

    let [bag, waiting] = ["bag", "waiting"].map(|name| released[name].as_str().unwrap());
    pool.save_bundled("simulator", "today.wasm");
    pool.write("more.jsonl", "{\"n\":40}\n{\"n\":41}\n");
    for command in [format!("swap {bag} today.wasm"), format!("swap {waiting} today.wasm")] {
        pool.ok(&command);
    }
    pool.ok(&format!("bag add {bag} more.jsonl --id n"));
    pool.ok(&format!("bag close {bag}"));
    assert_eq!(pool.json(&format!("wait {waiting} --workers 1"))["result"], json!({"tasks": 5}));
    pool.ok(&format!("wait {bag} --workers 1"));
    let numbers = |options: &str| {
        let rows = pool.json_lines(&format!("bag results {bag} {options}"));
        let mut numbers = Vec::from_iter(rows.iter().map(|row| row["result"]["n"].as_u64().unwrap()));
        numbers.sort_unstable();
        numbers
    };
    assert_eq!(numbers(""), Vec::from_iter(1..=41));
    assert_eq!(numbers("--take"), Vec::from_iter(3..=41), "the release took the first two");
}

#[test]
fn the_rows_that_the_first_release_computed_and_took_can_be_redone() {
    let (pool, released) = released_store();
    let bag = released["bag"].as_str().unwrap();
    pool.save_bundled("simulator", "today.wasm");
    pool.ok(&format!("swap {bag} today.wasm"));
    pool.ok(&format!("redo {bag} simulator@1"));
    pool.ok(&format!("bag close {bag}"));
    let status = pool.json(&format!("wait {bag} --workers 1"));
    assert_eq!((&status["code"][0]["plugin"], &status["code"][0]["tasks"]), (&json!("today.wasm"), &json!(40)));
    assert_eq!(pool.json_lines(&format!("bag results {bag} --take")).len(), 40);
}

#[test]
fn an_upgrade_that_is_killed_at_any_call_and_run_again_gives_the_same_store() {
    let released = released_rows();
    in_virtual_time(async {
        let unbroken = in_memory(&released).await;
        assert_eq!(unbroken.upgrade().await.unwrap().rows, released.len() as u64);
        let expected = rows_of(unbroken.store()).await;
        for moment in [Moment::Before, Moment::After] {
            for call in 0.. {
                let pool = in_memory(&released).await;
                let (store, process) = Chaos::new(0, Faults::default()).process(pool.store());
                let doomed = pool.with_store(store);
                process.crash_at(call, moment);
                tokio::select! {
                    biased;
                    () = process.crashed() => {}
                    upgraded = doomed.upgrade() => {
                        assert!(upgraded.is_ok() && call > released.len() as u64);
                        break;
                    }
                }
                let (format, rows) = (pool.store().format.get().await.unwrap(), rows_of(pool.store()).await);
                let is_as_released = released.iter().all(|(place, value)| rows[place] == value);
                assert!(format == FORMAT || is_as_released, "the release could open a half-upgraded store");
                if pool.needs_upgrade().await.unwrap() {
                    pool.upgrade().await.unwrap();
                }
                assert!(rows_of(pool.store()).await == expected, "killed {moment:?} call {call}");
                assert_eq!(pool.store().format.get().await.unwrap(), FORMAT);
            }
        }
    });
}

#[test]
fn an_upgrade_is_refused_while_an_old_worker_reports_and_names_it() {
    let released = released_rows();
    let ((partition, worker), report) = released.iter().find(|((partition, _), _)| partition == "workers").unwrap();
    in_virtual_time(async {
        let pool = in_memory(&released).await;
        let reporting = async {
            loop {
                sleep(Duration::from_secs(2)).await;
                pool.store().table.put(partition, worker, report.clone(), Condition::Always).await.unwrap();
            }
        };
        let refusal =
            tokio::select! { upgraded = pool.upgrade() => upgraded.unwrap_err(), () = reporting => unreachable!() };
        assert_has(refusal, &format!("stop worker {worker}"));
        assert!(pool.store().format.get().await.unwrap() == 1 && rows_of(pool.store()).await == released);
    });
}

#[test]
fn a_shared_store_waits_for_the_upgrade_command() {
    let (pool, mut rows) = (Pool::azure(), released_rows());
    rows.retain(|(partition, _), _| partition != "workers");
    block_on(fill_in_format_1(pool.inside().store(), &rows));
    assert_has(pool.fails("status").stderr, "`taskbag store upgrade`");
    assert!(block_on(rows_of(pool.inside().store())) == rows);
    assert_eq!(pool.json("store upgrade"), json!({"format": FORMAT, "rows": rows.len()}));
    assert_eq!(pool.json_lines("status").len(), 3);
}

#[test]
fn a_row_that_an_old_client_writes_after_the_upgrade_is_named_and_can_be_converted() {
    let (pool, released) = (Pool::local(), released_rows());
    let row = released[&("data".to_owned(), "notes".to_owned())].clone();
    block_on(pool.inside().store().table.put("data", "notes", row, Condition::Always)).unwrap();
    assert_has(pool.fails("data rm notes").stderr, "`taskbag store upgrade`");
    assert_eq!(pool.json("store upgrade")["rows"], 1);
    assert_eq!(pool.json("data list")["name"], "notes");
}

#[test]
fn long_lived_processes_stop_when_the_format_changes() {
    let pool = Pool::local();
    let (bag, store) = (pool.ok("bag open simulator"), pool.inside().store().clone());
    let server = pool.spawn("serve --listen 127.0.0.1:0 --workers 0");
    until("the server listens", || server.stdout().contains("http://").then_some(()));
    let waiting = pool.spawn(&format!("wait {bag} --workers 1"));
    until("the waiting command has its worker", || (pool.json_lines("workers").len() == 1).then_some(()));
    let worker = pool.worker("");
    block_on(store.format.set(FORMAT + 1)).unwrap();
    for mut process in [server, waiting, worker] {
        assert_eq!(process.exit().code(), Some(1));
        assert_has(process.stderr(), &format!("upgraded to format {}", FORMAT + 1));
    }
}

/// Runs the released binary as [`Pool::spawn`] runs today's.
fn spawn_released(pool: &Pool, words: &str) -> Process {
    let today = pool.command(words);
    let mut command = Command::new(std::env::var_os("TASKBAG_RELEASED").expect("TASKBAG_RELEASED names the binary"));
    command.args(today.get_args()).current_dir(pool.path(""));
    for (name, value) in today.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    Process::spawn(command)
}

#[test]
#[ignore = "needs the released binary: run `make test-upgrade`"]
fn the_released_binary_hands_over_a_store_on_azure_and_a_plugin_built_with_its_sdk() {
    let pool = Pool::azure();
    let released = |words: &str| spawn_released(&pool, words).finish().trim().to_owned();
    released("plugin new primes");
    released("plugin push primes");
    let job = released("run --detach primes --below 250000");
    let slow = released("run --detach --group slow simulator --tasks 1000 --think-ms 100");
    let mut worker = spawn_released(&pool, "worker --group slow --slots 1 --in-flight 1 --grace 0");
    until("the released worker has done some tasks", || {
        let status: Value = serde_json::from_str(&released(&format!("--json status {slow}"))).unwrap();
        (status["tasks"]["done"].as_u64() > Some(5)).then_some(())
    });
    assert_has(pool.fails("status").stderr, "store upgrade");
    assert_has(pool.fails("store upgrade").stderr, &format!("process {}", worker.id()));
    worker.signal(rustix::process::Signal::TERM);
    assert!(worker.exit().success());

    pool.ok("store upgrade");
    assert_eq!(pool.json(&format!("wait {job} --workers 1"))["result"], json!({"primes": 22_044}));
    assert_eq!(pool.json(&format!("wait {slow} --workers 1"))["result"], json!({"tasks": 1000}));
    assert_eq!(pool.json("run primes --below 100")["result"], json!({"primes": 25}));
    let mut refused = spawn_released(&pool, "status");
    assert!(!refused.exit().success());
    assert_has(refused.stderr(), "upgrade taskbag");
}
