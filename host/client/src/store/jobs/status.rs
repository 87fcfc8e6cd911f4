//! Computing a job's status from its record and its pack stats.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use taskbag_protocol::{Code, Error, Job, PackStats, PhaseStats, State, Timestamp, WorkerReport};

use crate::error::Result;
use crate::rows::row::to_json;
use crate::store::estimate::remaining_work;
use crate::store::store_client::StoreClient;
use crate::types::job::JobInfo;
use crate::types::retry_outlook::RetryOutlook;
use crate::types::status::{BagStatus, CodeUse, FileStatus, PhaseStatus, Status, StorageStatus, TaskCounts};
use crate::types::time::rfc3339;

const PARALLEL_STATUSES: usize = 8;
const MAX_FAILURES_SHOWN: usize = 20;
const MAX_WARNINGS_SHOWN: usize = 200;

impl StoreClient {
    /// Keeps the order of `jobs`. A job whose records are damaged is logged and left out.
    pub async fn statuses_of(&self, jobs: Vec<Job>) -> Result<Vec<Status>> {
        let status = |job: Job| async move { self.pool.skip_damaged(self.read_status(&job).await) };
        let statuses: Vec<_> = stream::iter(jobs).map(status).buffered(PARALLEL_STATUSES).try_collect().await?;
        Ok(statuses.into_iter().flatten().collect())
    }

    pub async fn status_of(&self, job: &Job) -> Result<Status> {
        Ok(self.read_status(job).await?)
    }

    pub(crate) async fn read_status(&self, job: &Job) -> taskbag_protocol::Result<Status> {
        let handle = self.pool.job_handle(job.id);
        let (pack_stats, usage, dead_letters) =
            futures::try_join!(handle.current_pack_stats(job), handle.usage(), handle.dead_letters())?;
        let failing = handle.unresolved_failures(job, &pack_stats).await?;
        let pack_stats: Vec<_> = pack_stats.iter().map(|(_, stats)| stats).collect();
        let now = job.ended.unwrap_or_else(|| self.pool.env().now());
        let mut workers = if job.state == State::Running { self.pool.workers().await? } else { Vec::new() };
        workers.retain(|worker| worker.serves(job));
        let phases = phases(job, &pack_stats, &workers, now);
        let mut warnings = warnings(&pack_stats);
        warnings.extend(handle.skipped_damage());
        warnings.extend(dead_letters.iter().map(|message| {
            let start = message.body[..message.body.len().min(60)].escape_ascii();
            format!(
                "a message of {} bytes that starts \"{start}\" was set aside: {}",
                message.body.len(),
                message.cause
            )
        }));
        Ok(Status {
            job: job.id,
            name: job.spec.name.clone(),
            owner: job.spec.owner.clone(),
            state: job.state,
            paused: job.paused,
            waiting_for: self.waiting_for(job).await?,
            plugin: job.code.plugin.label.clone(),
            created: rfc3339(job.created),
            seconds: now.since(job.created).as_secs_f64(),
            seconds_left: phases.iter().filter_map(|phase| phase.seconds_left).reduce(f64::max),
            tasks: TaskCounts {
                total: phases.iter().map(|phase| phase.total).sum(),
                done: phases.iter().map(|phase| phase.done).sum(),
                failed: failing.iter().map(|(_, stats)| stats.failed).sum(),
            },
            reused: pack_stats.iter().flat_map(|stats| stats.phases.values()).map(|phase| phase.reused).sum(),
            code: code_uses(job, &pack_stats),
            discarded: job.discarded.iter().map(|component| component.label.clone()).collect(),
            result: match &job.result {
                Some(result) => serde_json::from_str(to_json(&handle.folder().get(result).await?).get())
                    .map_err(|why| Error::Invalid(format!("the result of job {} cannot be shown: {why}", job.id)))?,
                None => Value::Null,
            },
            warnings,
            error: job.error.clone(),
            failures: failing.iter().flat_map(|(_, stats)| &stats.failures).take(MAX_FAILURES_SHOWN).cloned().collect(),
            retry_outlook: RetryOutlook::of(job, failing.iter().map(|(_, stats)| stats)),
            phases,
            bag: job.spec.is_open_bag.then(|| BagStatus {
                closed: job.closed,
                tasks_in: job.added,
                results_out: pack_stats.iter().map(|stats| stats.final_results).sum(),
            }),
            outputs: job.outputs.iter().filter_map(|output| FileStatus::of(job, output)).collect(),
            folders: job.spec.output_folders().filter(|_| job.state == State::Done).map(|it| it.name.clone()).collect(),
            workers: workers.len(),
            group: job.spec.group.clone(),
            priority: job.spec.priority,
            storage: StorageStatus { requests: usage.requests(), usage, dollars: self.prices.cost(&usage) },
            schedule: job.spec.schedule.clone(),
            notice: job.notice.as_ref().map(Into::into),
            info: JobInfo::from(job),
        })
    }

    pub(crate) async fn waiting_for(&self, job: &Job) -> taskbag_protocol::Result<Vec<String>> {
        let is_ahead =
            |time: &Timestamp| job.is_waiting && job.state == State::Running && *time > self.pool.env().now();
        let jobs = self.pool.unfinished_sources(job).await?;
        Ok(jobs.iter().map(ToString::to_string).chain(job.spec.not_before.filter(is_ahead).map(rfc3339)).collect())
    }
}

/// One phase's stats, summed over the packs.
struct PhaseTotal {
    name: Arc<str>,
    stats: PhaseStats,
    /// The start of the first pack that ran tasks of the phase, and the latest commit of such a pack.
    span: Option<(Timestamp, Timestamp)>,
}

/// Sorted by when each phase started. Those that have not started come last.
fn phase_totals(job: &Job, pack_stats: &[&PackStats]) -> Vec<PhaseTotal> {
    let added = PhaseStats { created: job.added, created_cost: job.added as f64, ..PhaseStats::default() };
    let mut totals = vec![PhaseTotal { name: job.first_phase().into(), stats: added, span: None }];
    for pack in pack_stats {
        for (name, stats) in &pack.phases {
            let index = totals.iter().position(|total| total.name == *name).unwrap_or_else(|| {
                totals.push(PhaseTotal { name: name.clone(), stats: PhaseStats::default(), span: None });
                totals.len() - 1
            });
            let total = &mut totals[index];
            total.stats += *stats;
            if stats.done > 0 || !stats.longest.is_zero() {
                let (first, last) = total.span.unwrap_or((pack.started, pack.ended));
                total.span = Some((first, last.max(pack.ended)));
            }
        }
    }
    totals.sort_by_key(|total| (total.span.is_none(), total.span.map(|(first, _)| first)));
    totals
}

fn phases(job: &Job, pack_stats: &[&PackStats], workers: &[WorkerReport], now: Timestamp) -> Vec<PhaseStatus> {
    let status = |total: PhaseTotal| PhaseStatus {
        seconds_left: if job.is_idle() || job.paused { None } else { seconds_left(&total, workers, now) },
        name: total.name,
        total: total.stats.created,
        done: total.stats.done,
        wall_seconds: total.span.map_or(0.0, |(first, last)| last.since(first).as_secs_f64()),
        cpu_seconds: total.stats.busy.as_secs_f64(),
        longest_task_seconds: total.stats.longest.as_secs_f64(),
    };
    phase_totals(job, pack_stats).into_iter().map(status).collect()
}

/// Returns `None` if there are no slots, or if the phase has no tasks left or none that have been timed.
fn seconds_left(phase: &PhaseTotal, workers: &[WorkerReport], now: Timestamp) -> Option<f64> {
    let slots: usize = workers.iter().map(|worker| worker.slots).sum();
    if slots == 0 {
        return None;
    }
    let in_flight = workers.iter().map(|worker| worker.in_flight).sum();
    let at_last_commit = remaining_work(&phase.stats)?.seconds_on(slots, in_flight, 0.0);

    // Work has continued since the last commit, or since the first of these workers started if that was later.
    let (_, last_commit) = phase.span?;
    let first_worker_started = workers.iter().map(|worker| worker.started).min()?;
    let elapsed = now.since(last_commit.max(first_worker_started));
    Some((at_last_commit - elapsed.as_secs_f64()).max(0.0))
}

/// Counts the tasks done by each version of the code, in order of first use. The current code is always included.
fn code_uses(job: &Job, pack_stats: &[&PackStats]) -> Vec<CodeUse> {
    let mut uses: Vec<(&Code, u64)> = Vec::new();
    let done = |stats: &PackStats| stats.phases.values().map(|phase| phase.done).sum::<u64>();
    for (code, tasks) in pack_stats.iter().map(|stats| (&stats.code, done(stats))).chain([(&job.code, 0)]) {
        match uses.iter_mut().find(|(known, _)| *known == code) {
            Some((_, sum)) => *sum += tasks,
            None => uses.push((code, tasks)),
        }
    }
    uses.retain(|(code, tasks)| *tasks > 0 || **code == job.code);
    let describe = |(code, tasks): (&Code, u64)| CodeUse {
        plugin: code.plugin.label.clone(),
        with: code.with.iter().map(|(import, part)| (import.clone(), part.label.clone())).collect(),
        tasks,
        digests: code.components().map(|part| (part.label.clone(), part.digest)).collect(),
    };
    uses.into_iter().map(describe).collect()
}

/// Sorted by text, so that the order does not depend on which worker committed first.
fn warnings(pack_stats: &[&PackStats]) -> Vec<String> {
    let mut counts = BTreeMap::<&str, u64>::new();
    for (message, count) in pack_stats.iter().flat_map(|stats| &stats.warnings) {
        *counts.entry(message).or_default() += count;
    }
    let describe = |(message, count): (&&str, &u64)| match count {
        1 => (*message).to_owned(),
        _ => format!("{message} ({count} times)"),
    };
    let mut warnings: Vec<_> = counts.iter().take(MAX_WARNINGS_SHOWN).map(describe).collect();
    if counts.len() > MAX_WARNINGS_SHOWN {
        warnings.push(format!("{} further warnings are left out", counts.len() - MAX_WARNINGS_SHOWN));
    }
    warnings
}
