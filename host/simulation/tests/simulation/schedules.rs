//! Schedules fire once for each time, and follow their rule when a time cannot be kept.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use taskbag_protocol::{Job, Limits, Schedule, Spec, State, Timetable};
use taskbag_simulation::{Plugin, Simulation, SimulationConfig, code};
use taskbag_storage::simulation::Faults;
use taskbag_worker::Config;
use tokio::time::sleep;

use crate::support::seconds;

/// Each job has one task, which takes this long. The simulation starts at a full hour.
async fn simulation_with_schedule(cron: &str, job_time: Duration, clock_skew: Duration) -> (Simulation, Schedule) {
    let plugin = Plugin::new(move |_, _| sleep(job_time).map(Ok).boxed());
    let sim = Simulation::new(SimulationConfig { clock_skew, ..SimulationConfig::default() }, plugin);
    let timetable = Timetable { cron: cron.into(), zone: "UTC".into() };
    let spec = Spec { limits: Limits { attempts: 1000, ..Limits::default() }, ..Spec::default() };
    let schedule = sim.observer.add_schedule("regular", timetable, spec, code(1)).await.unwrap();
    (sim, schedule)
}

/// When each job was submitted, in whole minutes since the schedule was added.
async fn minutes_of_jobs(sim: &Simulation, schedule: &Schedule) -> Vec<u64> {
    let minute = |job: &Job| job.created.since(schedule.created).as_secs() / 60;
    sim.observer.jobs().await.unwrap().iter().rev().map(minute).collect()
}

#[tokio::test(start_paused = true)]
async fn five_workers_under_faults_submit_100_jobs_for_100_times() {
    assert_one_job_for_each_of(100).await;
}

#[tokio::test(start_paused = true)]
#[ignore = "it takes most of a minute, so `make soak` runs it"]
async fn five_workers_under_faults_submit_1000_jobs_for_1000_times() {
    assert_one_job_for_each_of(1000).await;
}

async fn assert_one_job_for_each_of(count: u64) {
    let (sim, schedule) = simulation_with_schedule("*/3 * * * *", Duration::ZERO, seconds(10)).await;
    sim.chaos.set(Faults::all(0.01, seconds(20)));
    tokio::select! {
        biased;
        () = sleep(seconds(count * 180 + 150)) => {}
        _ = join_all((0..5).map(|_| sim.supervise(Config::new(1)))) => unreachable!(),
    }
    let jobs = sim.observer.jobs().await.unwrap();
    assert_eq!(jobs.len() as u64, count);
    assert!(jobs.iter().all(|job| job.state == State::Done));
    let times: BTreeSet<_> =
        jobs.iter().map(|job| (job.created.since(schedule.created).as_secs() + 10) / 180).collect();
    assert!(times.into_iter().eq(1..=count));
    assert!(sim.chaos.injected() > 5 * count, "{} faults", sim.chaos.injected());
}

#[tokio::test(start_paused = true)]
async fn the_times_that_pass_with_no_worker_get_one_job() {
    let (sim, schedule) = simulation_with_schedule("*/10 * * * *", Duration::ZERO, Duration::ZERO).await;
    sleep(seconds(35 * 60)).await;
    let _worker = sim.worker(Config::new(1));
    sleep(seconds(20 * 60)).await;
    assert_eq!(minutes_of_jobs(&sim, &schedule).await, [35, 40, 50]);
}

#[tokio::test(start_paused = true)]
async fn a_time_waits_for_the_job_before_it_and_a_removed_schedule_stops() {
    let (sim, schedule) = simulation_with_schedule("*/10 * * * *", seconds(25 * 60), Duration::ZERO).await;
    let _worker = sim.worker(Config::new(2));
    sleep(seconds(40 * 60)).await;
    sim.observer.remove_schedule("regular").await.unwrap();
    sleep(seconds(60 * 60)).await;
    assert_eq!(minutes_of_jobs(&sim, &schedule).await, [10, 35]);
}
