//! The commands on a PostgreSQL store, and a pool that outlives crashes of its database.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};
use taskbag_storage::testing::{PgBouncer, PostgresServer, S3Server};

use crate::support::layers::{self, OVERLAY, clip_tasks};
use crate::support::{Pool, Process, assert_has};

fn pool() -> Pool {
    Pool::at(PostgresServer::shared().new_location())
}

fn overlay_on_a_local_store(side: u32) -> Vec<u8> {
    let pool = Pool::local();
    layers::write(&pool, side);
    pool.ok(&format!("run {OVERLAY}"));
    pool.read("out.gml")
}

#[test]
fn an_overlay_outlives_crashes_of_the_database_and_of_a_worker() {
    const SIDE: u32 = 70;
    let server = PostgresServer::start();
    let pool = Pool::at(server.new_location());
    layers::write(&pool, SIDE);
    let job = pool.ok(&format!("run --detach {OVERLAY}"));
    let waiter = pool.spawn(&format!("wait --workers 0 {job}"));
    let [killed, mut survivor] = [(); 2].map(|()| pool.worker("--slots 1 --in-flight 1 --lease 2"));
    server.restart();
    pool.until_status(&job, "some clipping is done", |status| clip_tasks(status).0 > 0);
    drop(killed);
    server.restart();
    waiter.finish();
    assert!(survivor.is_alive());
    assert!(pool.read("out.gml") == overlay_on_a_local_store(SIDE));
}

#[test]
fn a_worker_needs_only_the_url_and_its_keys_to_find_blobs_in_s3() {
    const SIDE: u32 = 20;
    let (pool, place, mut variables) = (pool(), S3Server::new_place(), S3Server::shared().settings().variables);
    let spawn = |words: &str, variables: &BTreeMap<String, String>| {
        let mut command = without_aws_variables(pool.command(words));
        command.envs(variables);
        Process::spawn(command)
    };
    assert_has(spawn(&format!("store init --blobs {place}"), &variables).finish(), &format!("blobs are in {place}."));
    variables.remove("AWS_ENDPOINT_URL");
    let _worker = spawn("worker --slots 1", &variables);
    layers::write(&pool, SIDE);
    spawn(&format!("run --workers 0 {OVERLAY}"), &variables).finish();
    assert!(pool.read("out.gml") == overlay_on_a_local_store(SIDE));
    let schema = pool.location.split_once("schema=").unwrap().1;
    assert_eq!(PostgresServer::shared().sql(&format!("SELECT count(*) FROM {schema}.blobs")), "0");
}

fn without_aws_variables(mut command: Command) -> Command {
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"AWS_")) {
        command.env_remove(name);
    }
    command
}

#[test]
fn du_and_gc_find_the_blobs_in_a_folder() {
    let pool = pool().with_faulty_plugin();
    assert_has(&pool.json("store init --blobs shared")["blobs"], "/shared");
    let status = pool.stranger().with_faulty_plugin().json("run --keep faulty.wasm --do blob");
    let job = status["job"].as_str().unwrap();
    let (folder, stored) =
        (pool.path(&format!("shared/jobs/{job}")), pool.blobs_of(job).iter().map(|blob| blob.size).sum());
    let usage = pool.json_lines("du").into_iter().find(|entry| entry["name"] == job).unwrap();
    assert!(folder.exists() && usage["bytes"].as_u64().unwrap() >= stored, "{usage}");
    pool.ok("gc --older-than 0");
    assert!(!folder.exists() && pool.json_lines("status").is_empty());
}

#[test]
fn ranks_pass_messages_between_workers_through_pgbouncer() {
    let pool = Pool::at(PgBouncer::shared().new_location());
    std::fs::copy(crate::guests::path("messaging"), pool.path("messaging.wasm")).unwrap();
    // Neither has room for all five.
    let _workers = [(); 2].map(|()| pool.worker("--slots 1 --in-flight 3"));
    let status = pool.json("run --workers 0 messaging.wasm --scenario every-call --ranks 5 --bytes 100000");
    assert_eq!(status["result"], 5);
}

#[test]
fn predict_and_the_benchmark_work_and_leave_nothing() {
    let pool = pool();
    let forecast = pool.json("predict --workers 1 simulator --tasks 100");
    assert!(forecast["predictions"][0]["seconds"].as_f64().unwrap() > 0.0);
    let report = pool.json("bench storage --workers 2 --operations 2 --blob-mib 1");
    assert!(report["measurements"].as_array().unwrap().len() > 40);
    assert!(pool.json_lines("du").iter().all(|entry| entry["kind"] != "job"));
}

#[test]
fn the_password_shows_in_no_output() {
    let (password, pool) = (PostgresServer::PASSWORD, pool());
    let mut shown = pool.worker("").stderr();
    let (location, wrong) = (&pool.location, pool.location.replace(password, &format!("{password}2")));
    for words in [
        "--help".into(),
        "store init".into(),
        "bench storage --json --suite tables --workers 1 --operations 1".into(),
        "run --detach simulator --tasks 1".into(),
        format!("--store {location}&pool_size=2 pause last"),
        format!("--store {wrong} status"),
    ] {
        let output = pool.command(&words).env("TASKBAG_LOG", "trace").output().unwrap();
        shown += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
    }
    assert_has(&shown, "--store 'postgres://taskbag@127.0.0.1");
    assert_has(&shown, "password authentication failed");
    assert!(!shown.contains(password), "{shown}");
}

#[test]
fn only_a_postgres_store_takes_a_place_for_its_blobs() {
    let pool = Pool::local();
    assert_has(pool.fails("store init --blobs shared").stderr, "only a postgres:// store");
    assert_eq!(pool.json("store init"), json!({"store": pool.location, "blobs": Value::Null}));
}
