//! `taskbag demo`.

use crate::support::{Pool, assert_has};

#[test]
fn the_demo_can_be_repeated_and_its_first_suggestion_works() {
    let pool = Pool::local();
    let printed = pool.ok("demo");
    assert!(pool.read("taskbag-demo/result.png").starts_with(b"\x89PNG"));
    assert_eq!(pool.json("demo")["state"], "done");

    assert_has(&printed, "cd 'taskbag-demo'");
    let suggestion = printed.lines().find_map(|line| line.strip_prefix("  taskbag ")).unwrap();
    let output = pool.command(suggestion).current_dir(pool.path("taskbag-demo")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn the_demo_writes_nothing_among_other_files() {
    let pool = Pool::local();
    pool.write("result.gml", "mine");
    assert_has(pool.fails("demo .").stderr, "name a new or empty folder");
    assert!(pool.read("result.gml") == b"mine" && !pool.path("lakes.gml").exists());
}
