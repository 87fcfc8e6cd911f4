//! Submitting a job, and sending the messages that its record lists as unsent.

use std::collections::VecDeque;
use std::sync::Arc;

use taskbag_storage::Condition;

use super::batch::Batch;
use super::handle::JobHandle;
use super::record::{Job, KeyedSubmission, State, Unsent};
use super::spec::{Code, Spec};
use crate::{Item, Result, Task, TaskId, record};

impl JobHandle {
    /// Submits the job, which starts at once unless it has to wait. Its inputs must be stored already.
    pub async fn submit(&self, spec: Spec, code: Code) -> Result<Job> {
        if spec.runs_command {
            let tasks = self.file_tasks(&spec).await?;
            return self.submit_tasks(spec, code, tasks, self.pool().live_slots().await?).await;
        }
        let tasks = if spec.is_open_bag { Vec::new() } else { vec![Task::first(spec.seed)] };
        self.submit_tasks(spec, code, tasks, 1).await
    }

    /// Starts an open bag that has all its items, and is closed. Unlike adding them afterwards,
    /// this is one write, so a submitter that is killed leaves no bag open. `items` must not be empty.
    pub async fn submit_closed_bag(&self, spec: Spec, code: Code, items: Vec<Item>) -> Result<Job> {
        let mut tasks = Vec::new();
        for item in &items {
            tasks.push(self.item_task(TaskId::item(spec.seed, &item.identity), item).await?);
        }
        self.submit_tasks(Spec { is_open_bag: true, ..spec }, code, tasks, self.pool().live_slots().await?).await
    }

    /// Starts the job with `tasks`, divided for a pool of `slots`. It takes further tasks only if it starts with none.
    async fn submit_tasks(&self, spec: Spec, code: Code, tasks: Vec<Task>, slots: usize) -> Result<Job> {
        let keyed = KeyedSubmission::of(&spec, &code);
        let has_condition = !spec.prerequisites().is_empty() || spec.not_before.is_some();
        let mut job = Job {
            id: self.id(),
            code,
            state: State::Running,
            generation: 0,
            revision: 0,
            created: self.pool().env().now(),
            ended: None,
            closed: !tasks.is_empty(),
            added: 0,
            error: None,
            result: None,
            outputs: Vec::new(),
            latest_batch: None,
            outstanding: Vec::new(),
            unsent: Vec::new(),
            paused: false,
            round: 0,
            replaced: Vec::new(),
            discarded: Vec::new(),
            redo_after: Vec::new(),
            // A command that has no files yet gets them when it starts, or fails then.
            is_waiting: has_condition || spec.runs_command && tasks.is_empty(),
            notice: None,
            keyed: keyed.clone(),
            reuse_key: None,
            spec: Arc::new(spec),
        };
        self.write_active_entry(&job, job.generation).await?;
        self.pool().store().queues.create(&self.queue()).await?;
        if !tasks.is_empty() {
            let count = tasks.len() as u64;
            let id = self.store_new_batch(&Batch::default(), tasks, slots).await?;
            job.accept(id, count);
        }
        // A conflict is with this very write, or with another submission of the same key or scheduled time.
        if !self.job_rows().put_if(&self.id().to_string(), record::encode(&job), Condition::Absent).await? {
            job = self.job().await?;
            job.check_same_submission(keyed.as_ref())?;
        }
        self.write_active_entry(&job, job.generation).await?;
        self.pool().announce_need_of(job.spec.sources()).await?;
        self.send_unsent(&job).await?;
        // If this fails, a worker starts the job.
        Ok(self.start_if_ready(job.clone()).await.unwrap_or(job))
    }

    /// Sends the messages in `job.unsent`, and removes them from that list in the stored record.
    pub async fn send_unsent(&self, job: &Job) -> Result<()> {
        let mut to_send = VecDeque::from(job.unsent.clone());
        let mut sent = Vec::new();
        while let Some(unsent) = to_send.pop_front() {
            match unsent {
                // A missing commit means that the job is over and has been cleaned up.
                Unsent::Batch(id) => {
                    if let Some(commit) = self.find_commit(id).await? {
                        self.send_created(&commit).await?;
                    }
                }
                Unsent::Parked(generation) => self.send_parked_before(generation).await?,
                // The write that accepts the batch takes the request off the list.
                Unsent::Redo(_) => {
                    to_send.extend(self.redo_items(unsent).await?.map(Unsent::Batch));
                    continue;
                }
            }
            sent.push(unsent);
        }
        if sent.is_empty() {
            return Ok(());
        }
        let updated = self.update_job(|current| {
            let before = current.unsent.len();
            current.unsent.retain(|unsent| !sent.contains(unsent));
            Ok(current.unsent.len() < before)
        });
        updated.await.map(drop)
    }
}
