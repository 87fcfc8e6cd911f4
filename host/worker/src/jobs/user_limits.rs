//! Holds each user whose jobs this worker serves to their limits on running tasks and stored bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use taskbag_protocol::{Result, State, TaskLimitClaim, UserName};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::context::WorkerContext;
use crate::panics::output_or_panic;

/// On a billed store the limit on tasks is checked at each heartbeat instead.
const TASK_CHECK_INTERVAL: Duration = Duration::from_secs(1);
const STORAGE_CHECK_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct UserLimits {
    worker: Arc<WorkerContext>,
    /// Stops each user's call of [`enforce`].
    enforced: BTreeMap<UserName, CancellationToken>,
    enforcing: JoinSet<()>,
}

impl UserLimits {
    pub fn new(worker: Arc<WorkerContext>) -> Self {
        Self { worker, enforced: BTreeMap::new(), enforcing: JoinSet::new() }
    }

    /// Does nothing if the user's limits are being enforced already. The built-in admin has none.
    pub fn add(&mut self, user: &UserName) {
        if *user != UserName::ADMIN && !self.enforced.contains_key(user) {
            let stop = self.worker.shutdown.child_token();
            self.enforcing.spawn(enforce(self.worker.clone(), user.clone(), stop.clone()));
            self.enforced.insert(user.clone(), stop);
        }
    }

    /// Stops enforcing the limits of all other users, and starts no more of their tasks.
    pub fn retain(&mut self, users: &BTreeSet<UserName>) {
        for (user, stop) in self.enforced.extract_if(.., |user, _| !users.contains(user)) {
            stop.cancel();
            self.worker.admission.set_allowance(&user, 0);
        }
        while self.enforcing.try_join_next().map(output_or_panic).is_some() {}
    }

    /// Call it once the worker has started to shut down.
    pub async fn join_all(&mut self) {
        while self.enforcing.join_next().await.map(output_or_panic).is_some() {}
    }
}

async fn enforce(worker: Arc<WorkerContext>, user: UserName, stop: CancellationToken) {
    let (heartbeat, is_billed) = (worker.config.heartbeat(), worker.pool.store().properties.billed);
    let claim = TaskLimitClaim::new(&worker.pool, user.clone(), worker.config.lease);
    let mut has_claimed = false;
    let limit_tasks = async {
        loop {
            match renew_allowance(&worker, &user, &claim).await {
                Ok(is_limited) => has_claimed |= is_limited,
                Err(error) => tracing::warn!(%user, "could not check the limit on running tasks: {error}"),
            }
            sleep(if is_billed { heartbeat } else { heartbeat.min(TASK_CHECK_INTERVAL) }).await;
        }
    };
    let limit_storage = async {
        loop {
            sleep(STORAGE_CHECK_INTERVAL).await;
            if let Err(error) = fail_jobs_if_over_limit(&worker, &user).await {
                tracing::warn!(%user, "could not check the limit on stored bytes: {error}");
            }
        }
    };
    stop.run_until_cancelled(futures::future::join(limit_tasks, limit_storage)).await;
    if worker.shutdown.is_cancelled() {
        worker.admission.set_allowance(&user, 0);
    }
    // While tasks still run, the claim is left to expire.
    if has_claimed && worker.admission.max_in_progress(&user) == 0 {
        claim.release().await.ok();
    }
}

/// Returns whether the user has a limit.
async fn renew_allowance(worker: &WorkerContext, user: &UserName, claim: &TaskLimitClaim) -> Result<bool> {
    let limit = worker.pool.find_user(user).await?.and_then(|user| user.running_task_limit());
    let allowance = match limit {
        Some(limit) => claim.renew(limit, worker.admission.max_in_progress(user) as u32).await? as usize,
        None => usize::MAX,
    };
    worker.admission.set_allowance(user, allowance);
    Ok(limit.is_some())
}

/// A failed job keeps its data, so a retry continues it once there is room.
async fn fail_jobs_if_over_limit(worker: &WorkerContext, name: &UserName) -> Result<()> {
    let Some(user) = worker.pool.find_user(name).await? else { return Ok(()) };
    if worker.pool.room_left(&user, STORAGE_CHECK_INTERVAL).await?.is_none_or(|room| room >= 0) {
        return Ok(());
    }
    let cause = format!(
        "{name} is over the limit on stored bytes: remove jobs or data sets, which `taskbag du` lists, or ask an admin \
         for more, and then retry the job"
    );
    for job in worker.pool.jobs().await? {
        if job.spec.owner == *name && job.state == State::Running && !job.is_idle() {
            worker.pool.job_handle(job.id).fail(&cause).await?;
        }
    }
    Ok(())
}
