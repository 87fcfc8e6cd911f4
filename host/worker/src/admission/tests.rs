use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use taskbag_protocol::{Code, Pool, Spec};

use super::PermitKind::Shared;
use super::{Admission, Reservation};
use crate::config::Config;
use crate::runner::{LoadError, Program, Runner};

struct NoRunner;

#[async_trait::async_trait]
impl Runner for NoRunner {
    async fn load(&self, _: &Pool, _: &Code, _: &Spec) -> Result<Arc<dyn Program>, LoadError> {
        unreachable!("admission never loads code")
    }

    fn memory_in_use(&self) -> u64 {
        0
    }
}

fn admission(slots: usize) -> Admission {
    Admission::new(&Config::new(slots), Arc::new(NoRunner))
}

fn job_of(user: &str) -> Spec {
    Spec { owner: user.parse().unwrap(), ..Spec::default() }
}

#[test]
fn a_new_slot_count_applies_to_the_next_task() {
    let (admission, job) = (admission(2), Spec::default());
    let first = admission.acquire(&job, Shared).now_or_never().unwrap();
    let _second = admission.acquire(&job, Shared).now_or_never().unwrap();
    let mut third = admission.acquire(&job, Shared);
    admission.set_slots(1);
    drop(first);
    assert!((&mut third).now_or_never().is_none());
    admission.set_slots(2);
    assert!(third.now_or_never().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_job_that_waited_keeps_its_place_until_it_has_run_for_a_quarter_of_the_wait() {
    let (admission, job) = (admission(1), Spec::default());
    let reservation = Reservation::default();
    let blocker = admission.acquire(&job, Shared).await;
    let first = admission.acquire_next(&job, &reservation);
    let mut other_job = admission.acquire(&job, Shared);
    tokio::time::sleep(Duration::from_millis(400)).await;
    drop(blocker);

    let first = first.await;
    let second = admission.acquire_next(&job, &reservation);
    tokio::time::sleep(Duration::from_millis(100)).await;
    drop(first);
    let second = second.now_or_never().expect("it goes ahead of the other job");

    let mut third = admission.acquire_next(&job, &reservation);
    drop(second);
    assert!((&mut third).now_or_never().is_none());
    assert!((&mut other_job).now_or_never().is_some());
}

#[test]
fn a_user_gets_half_the_slots_beside_any_number_of_urgent_jobs() {
    let (admission, urgent, job) = (admission(4), Spec { priority: 100, ..Spec::default() }, job_of("ann"));
    admission.set_allowance(&job.owner, usize::MAX);
    let mut held: Vec<_> = (0..4).map(|_| admission.acquire(&urgent, Shared).now_or_never().unwrap()).collect();
    let mut flood: Vec<_> = (0..1000).map(|_| admission.acquire(&urgent, Shared)).collect();

    let _first = admission.acquire(&job, Shared).now_or_never().expect("it does not wait for a slot");
    let (second, mut third) = (admission.acquire(&job, Shared), admission.acquire(&job, Shared));
    held.truncate(2);
    let _second = second.now_or_never().expect("it gets the first free slot");
    held.truncate(1);
    assert!((&mut third).now_or_never().is_none());
    assert!((&mut flood[0]).now_or_never().is_some());
}

#[test]
fn a_user_starts_no_more_tasks_than_the_allowance() {
    let (admission, job) = (admission(4), job_of("ann"));
    let (mut first, mut second) = (admission.acquire(&job, Shared), admission.acquire(&job, Shared));
    assert!((&mut first).now_or_never().is_none());
    admission.set_allowance(&job.owner, 1);
    let first = first.now_or_never().unwrap();
    assert!((&mut second).now_or_never().is_none());
    assert!(admission.acquire(&Spec::default(), Shared).now_or_never().is_some());
    drop(first);
    assert!(second.now_or_never().is_some());
}
