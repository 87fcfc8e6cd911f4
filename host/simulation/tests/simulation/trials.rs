//! Seeded trials pass and repeat exactly, and their checks catch deliberate bugs.

use taskbag_simulation::{Bug, trial};

#[test]
fn the_guarantees_hold_for_500_seeds() {
    let (summary, failures) = trial::run_all(0..500, None, 1);
    assert!(failures.is_empty(), "{:#}", failures[0]);
    assert!(
        summary.finished_jobs > 400
            && summary.faults > 10_000
            && summary.damaged_rows > 1000
            && summary.reused_tasks > 300,
        "the trials exercise too little: {summary:?}"
    );
}

#[test]
fn a_seed_repeats_exactly() {
    for seed in 0..10 {
        assert_eq!(trial::run(seed, None).unwrap(), trial::run(seed, None).unwrap(), "seed {seed}");
    }
}

/// Finds a seed whose error contains `symptom`. Checks that the error repeats, and only with the bug.
fn assert_caught(bug: Bug, symptom: &str) {
    let failure = |seed| trial::run(seed, Some(bug)).err().map(|error| format!("{error:#}"));
    let mut failures = (0..500).filter_map(|seed| Some((seed, failure(seed)?)));
    let (seed, message) = failures.find(|(_, message)| message.contains(symptom)).expect("no seed catches it");
    assert!(message.starts_with(&format!("seed {seed} ")));
    assert_eq!(failure(seed), Some(message));
    trial::run(seed, None).unwrap();
}

#[test]
fn deleting_a_message_before_its_children_are_sent_is_caught() {
    assert_caught(Bug::EarlyDelete, "never ends");
}

#[test]
fn a_commit_that_replaces_another_is_caught() {
    assert_caught(Bug::LastCommitWins, "two runs of a task took effect");
}

#[test]
fn marking_a_gate_without_its_etag_is_caught() {
    assert_caught(Bug::BlindMark, "never ends");
}

#[test]
fn a_pause_that_is_not_stored_is_caught() {
    assert_caught(Bug::LostPause, "while its job was paused");
}

#[test]
fn a_redo_that_is_not_stored_is_caught() {
    assert_caught(Bug::LostRedo, "discarded code still counts");
}
