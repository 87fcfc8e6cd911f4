//! A notice is sent with back-off, until it is accepted or given up.

use std::time::Duration;

use taskbag_protocol::{NoticeState, Spec};
use taskbag_worker::Config;
use tokio::time::sleep;

use crate::support::{seconds, simulation_of_sleeping_tasks, spec, submit};

#[tokio::test(start_paused = true)]
async fn a_notice_that_is_always_refused_is_given_up_after_a_day_and_gc_waits_for_that() {
    let sim = simulation_of_sleeping_tasks(Duration::ZERO);
    let handle = submit(&sim, Spec { notify: Some("1000".into()), ..spec(1) }).await;
    let _worker = sim.worker(Config::new(1));
    sleep(seconds(3600)).await;
    assert_eq!(sim.observer.find_garbage(Duration::ZERO).await.unwrap(), []);
    sleep(seconds(25 * 3600)).await;

    let attempts = sim.receiver.attempts(handle.id());
    assert_eq!(attempts.len(), 20);
    for (number, pair) in attempts.windows(2).enumerate() {
        assert!(pair[1].at - pair[0].at >= seconds(1 << number).min(seconds(4 * 3600)), "attempt {number}");
    }
    assert_eq!(handle.job().await.unwrap().notice.unwrap().state, NoticeState::Failed);
    assert!(sim.observer.active_jobs().await.unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_notice_of_a_job_that_was_cancelled_with_no_worker_is_sent_by_the_next() {
    let sim = simulation_of_sleeping_tasks(Duration::ZERO);
    let handle = submit(&sim, Spec { notify: Some("0".into()), ..spec(1) }).await;
    handle.cancel().await.unwrap();
    let _worker = sim.worker(Config::new(1));
    sleep(seconds(600)).await;
    assert_eq!(sim.receiver.attempts(handle.id()).len(), 1);
    assert!(sim.observer.active_jobs().await.unwrap().is_empty());
}
