//! Inputs that change during a submission, and outputs that must not replace the wrong file.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};

use rustix::fs::{CWD, Mode, mkfifoat};

use crate::support::layers::{self, OVERLAY};
use crate::support::{Pool, assert_has, block_on, on_both_stores, until};

on_both_stores!(a_data_set_outlasts_its_replacement_and_removal_during_a_submission);

const LAYERS: &str = "overlay --base base.gml --overlay other.gml";

fn with_layers(side: u32) -> Pool {
    let pool = Pool::local();
    layers::write(&pool, side);
    pool
}

fn make_pipe(pool: &Pool, name: &str) {
    mkfifoat(CWD, pool.path(name), Mode::RWXU).unwrap();
}

fn a_data_set_outlasts_its_replacement_and_removal_during_a_submission(pool: Pool) {
    layers::write(&pool, 3);
    pool.ok(&format!("run {OVERLAY}"));
    let expected = pool.read("out.gml");
    make_pipe(&pool, "slow.gml");
    for change in ["data put other.gml --name plots", "data rm plots"] {
        pool.ok("data put base.gml --name plots");
        fs::remove_file(pool.path("out.gml")).unwrap();
        let run = pool.spawn("run overlay --base data:plots --overlay slow.gml --out out.gml");
        // This returns when the submission has looked up the data set and is reading its second input.
        let mut slow = File::options().write(true).open(pool.path("slow.gml")).unwrap();
        pool.ok(change);
        slow.write_all(&pool.read("other.gml")).unwrap();
        drop(slow);
        run.finish();
        assert!(pool.read("out.gml") == expected, "{change}");
    }
    assert_eq!(block_on(pool.inside().store().table.scan("pins", "")).unwrap(), []);
}

#[test]
fn a_submission_whose_upload_was_collected_is_refused() {
    let pool = with_layers(3);
    make_pipe(&pool, "slow.gml");
    let mut run = pool.spawn("run --detach overlay --base base.gml --overlay slow.gml --out out.gml");
    let mut slow = File::options().write(true).open(pool.path("slow.gml")).unwrap();
    // `gc` does this to a submission that has been silent for an hour.
    block_on(pool.inside().folder("jobs").clear_except(&[])).unwrap();
    slow.write_all(&pool.read("other.gml")).unwrap();
    drop(slow);
    assert_eq!(run.exit().code(), Some(1));
    assert_has(run.stderr(), "--base left the store during the submission");
    assert_eq!(pool.json_lines("status").len(), 0);
}

#[test]
fn an_input_that_changes_during_its_upload_is_refused() {
    const SIZE: u64 = 64 << 20;
    let rewrite = |file: &File, round: u64| {
        let modified = file.metadata().unwrap().modified().unwrap();
        file.write_all_at(&round.to_le_bytes(), 0).unwrap();
        file.set_modified(modified).unwrap();
    };
    let cut_short = |file: &File, round: u64| file.set_len(SIZE - round).unwrap();
    let pool = with_layers(1);
    for command in ["data put base.gml", &format!("run --detach {OVERLAY}")] {
        for change in [rewrite, cut_short] {
            let file = File::create(pool.path("base.gml")).unwrap();
            file.set_len(SIZE).unwrap();
            let (mut upload, mut round) = (pool.spawn(command), 0);
            until("the upload ends", || {
                round += 1;
                change(&file, round);
                (!upload.is_alive()).then_some(())
            });
            assert_eq!(upload.exit().code(), Some(1), "{command}");
            assert_has(upload.stderr(), "base.gml changed while it was being uploaded");
        }
    }
    let blobs = block_on(pool.inside().store().blobs.list("")).unwrap();
    assert!(blobs.iter().all(|blob| blob.name.starts_with("components/")), "{blobs:?}");
    assert_eq!([pool.ok("--json status"), pool.ok("--json data list")], ["", ""]);
}

#[test]
fn outputs_that_would_replace_the_wrong_file_are_refused_before_the_job_starts() {
    let pool = with_layers(1);
    pool.write("base.xsd", "the input's schema");
    pool.write("kept.gml", "read-only");
    pool.write("locked.xsd", "read-only");
    pool.write("old.gml", "from before");
    for name in ["kept.gml", "locked.xsd"] {
        fs::set_permissions(pool.path(name), Permissions::from_mode(0o444)).unwrap();
    }
    fs::create_dir(pool.path("maps")).unwrap();
    for (target, link) in [("base.gml", "soft.gml"), ("new.gml", "dangling.csv"), (".", "here")] {
        symlink(target, pool.path(link)).unwrap();
    }
    for (file, link) in [("base.gml", "hard.gml"), ("old.gml", "old.csv")] {
        fs::hard_link(pool.path(file), pool.path(link)).unwrap();
    }
    for (outputs, refusal) in [
        ("--out base.gml", "which is an input (--base)"),
        ("--out maps/../other.gml", "which is an input (--overlay)"),
        ("--out soft.gml", "which is an input (--base)"),
        ("--out hard.gml", "which is an input (--base)"),
        ("--out base.xml", "which is an input (the .xsd beside --base)"),
        ("--out kept.gml", "kept.gml: it is read-only"),
        ("--out locked.gml", "locked.xsd: it is read-only"),
        ("--out new.gml --area-csv maps/../new.gml", "would both be written"),
        ("--out new.gml --area-csv here/new.xsd", "would both be written"),
        ("--out new.gml --area-csv dangling.csv", "would both be written"),
        ("--out new.csv --area-csv maps/new.csv", "would both be named"),
        ("--out old.gml --area-csv old.csv", "would both be written"),
    ] {
        assert_has(pool.fails(&format!("run {LAYERS} {outputs}")).stderr, refusal);
    }
    assert_has(pool.fails(&format!("run --profile base.gml {OVERLAY}")).stderr, "--profile would replace");
    assert_eq!(pool.json_lines("status").len(), 0);
    assert_eq!(pool.read("base.xsd"), b"the input's schema");
}

#[test]
fn an_output_that_has_no_companion_may_share_the_inputs_stem() {
    let pool = with_layers(2);
    pool.ok(&format!("run {LAYERS} --out plots.gml"));
    let schema = pool.read("plots.xsd");
    pool.ok("run overlay --base plots.gml --overlay other.gml --out plots.geojson");
    assert!(pool.read("plots.xsd") == schema);
    for _ in 0..2 {
        pool.ok("run overlay --base plots.geojson --overlay other.gml --out plots.gml");
    }
}

#[test]
fn wait_replaces_no_file_that_nobody_named() {
    let pool = with_layers(2);
    let job = pool.json(&format!("run {OVERLAY}"))["job"].as_str().unwrap().to_owned();
    assert_has(pool.fails(&format!("wait {job} --out base.gml")).stderr, "which is an input (--base)");

    let stranger = pool.stranger();
    stranger.write("out.gml", "their own");
    assert_has(stranger.fails(&format!("wait {job}")).stderr, "out.gml, which you did not name");
    assert!(!stranger.path("out.xsd").exists());
    stranger.write("theirs.xsd", "their own");
    assert_has(stranger.fails(&format!("wait {job} --out theirs.xml")).stderr, "theirs.xsd, which you did not name");
    assert_eq!([stranger.read("out.gml"), stranger.read("theirs.xsd")], [b"their own"; 2]);

    stranger.ok(&format!("wait {job} --out out.gml"));
    assert!(stranger.read("out.gml") == pool.read("out.gml"));
    assert_eq!(stranger.json(&format!("wait {job}"))["files"].as_array().unwrap().len(), 2, "it may be repeated");
}

#[test]
fn a_killed_download_leaves_no_hidden_file() {
    let pool = with_layers(12);
    make_pipe(&pool, "stalled.geojson");
    let run = pool.spawn(&format!("run {LAYERS} --area-csv areas.csv --out stalled.geojson"));
    // This returns when the table has been fetched. The layer is more than the pipe holds.
    let _unread = File::open(pool.path("stalled.geojson")).unwrap();
    drop(run);
    assert!(!pool.path("areas.csv").exists());
    pool.ok(&format!("wait {} --out out.geojson", pool.json("status")["job"].as_str().unwrap()));
    let names: Vec<_> = pool.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(names.iter().all(|name| !name.to_string_lossy().starts_with('.')), "{names:?}");
}
