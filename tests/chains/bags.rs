//! `--items-from`.

use serde_json::{Value, json};

use crate::folders::support::files;
use crate::support::{Pool, assert_has, until};

fn rows(pool: &Pool, job: &str) -> Vec<Value> {
    pool.json_lines(&format!("bag results {job}")).iter().map(|row| json!([row["id"], row["result"]])).collect()
}

#[test]
fn a_bag_takes_anothers_results_as_they_come_and_closes_after_it() {
    let pool = Pool::local();
    pool.ok("bag open --name first simulator");
    pool.ok("bag open --name second --items-from first simulator");
    pool.write("a.jsonl", r#"{"n":"a"}"#);
    pool.write("b.jsonl", r#"{"n":"b"}"#);
    assert_has(pool.fails("bag add second a.jsonl").stderr, "takes its items from");
    assert_has(pool.fails("bag close second").stderr, "takes its items from");

    let worker = pool.worker("--slots 1 --lease 1");
    pool.ok("bag add first a.jsonl --id n");
    until("the first result arrives", || (rows(&pool, "second").len() == 1).then_some(()));
    drop(worker);
    let _worker = pool.worker("--slots 1 --lease 1");
    pool.ok("bag add first b.jsonl --id n");
    pool.ok("bag close first");
    pool.ok("wait second");
    assert_eq!(rows(&pool, "second"), [json!(["a", {"n": "a"}]), json!(["b", {"n": "b"}])]);
}

#[test]
fn a_failed_item_fails_the_next_bag_after_its_other_items() {
    let pool = Pool::local().with_copier_and_tool();
    pool.write_folder("in", &files([("a", "bad"), ("b", "good")]));
    pool.ok("each --detach --name first tool.wasm --in in --out out");
    pool.ok("bag open --name second --items-from first simulator");
    let _worker = pool.worker("--slots 1");
    assert_has(&pool.failed_job("wait second")["error"], "in which an item failed: a: ");
    assert_eq!(pool.fails("bag results second").stdout.trim(), r#"{"id":"b","result":["b"],"error":null}"#);
}

#[test]
fn retrying_both_bags_adds_what_was_missing() {
    let pool = Pool::local().with_faulty_plugin();
    pool.write("items.jsonl", "1\n2\n");
    pool.ok("map --detach --name first --attempts 1 --items items.jsonl --results a.csv faulty.wasm --do transient --amount 1");
    pool.ok("bag open --name second --items-from first simulator");
    let _worker = pool.worker("--slots 1 --lease 1");
    pool.failed_job("wait second");
    pool.ok("retry first --attempts 2");
    pool.ok("retry second");
    pool.ok("wait second");
    assert_eq!(rows(&pool, "second"), [json!([1, "done"]), json!([2, "done"])]);
}
