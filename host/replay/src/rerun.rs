//! Running a task on this machine without committing its effects.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use taskbag_protocol::{Code, Effects, Failure, Folder, JobHandle, Pool, Spec, Task, TaskLog, TaskRun};
use taskbag_sandbox::{NetRule, Observed, Program, RunOptions, Sandbox};
use taskbag_system::process::thread_cpu_time;
use taskbag_worker::program_key;

use crate::RerunGrants;

/// A job's code, loaded and ready to rerun its tasks.
pub struct Rerunner {
    program: Program,
    spec: Arc<Spec>,
    options: RunOptions,
}

/// The outcome of one rerun.
pub struct Rerun {
    pub result: Result<Effects, Failure>,
    pub log: TaskLog,
    pub cpu: Duration,
    /// Empty unless the run was part of a comparison.
    pub(crate) observed: Observed,
    /// Has the blobs that the run wrote.
    pub(crate) folder: Folder,
}

impl Rerunner {
    pub async fn load(sandbox: &Sandbox, pool: &Pool, code: &Code, spec: &Spec, grants: &RerunGrants) -> Result<Self> {
        let program = sandbox.load(&program_key(code), |digest| pool.component(digest)).await;
        Self::new(program.with_context(|| format!("cannot load {}", code.plugin.label))?, spec, grants)
    }

    /// Loads the code without the component that fills `import`, to find [the tasks that call it](Self::calls_left_out_import).
    pub async fn load_without(
        sandbox: &Sandbox,
        pool: &Pool,
        code: &Code,
        import: &str,
        spec: &Spec,
        grants: &RerunGrants,
    ) -> Result<Self> {
        let program = sandbox.load_without(&program_key(code), import, |digest| pool.component(digest)).await;
        Self::new(program.with_context(|| format!("cannot load {}", code.plugin.label))?, spec, grants)
    }

    fn new(program: Program, spec: &Spec, grants: &RerunGrants) -> Result<Self> {
        for host in &grants.hosts {
            host.parse::<NetRule>().map_err(|why| taskbag_client::Error::Usage(why.to_string()))?;
        }
        let mut spec = spec.clone();
        spec.grants.hosts.clone_from(&grants.hosts);
        Ok(Self {
            program,
            spec: Arc::new(spec),
            options: RunOptions { secrets: grants.secrets.clone().into_iter().collect(), ..RunOptions::default() },
        })
    }

    pub fn with_backtraces(mut self) -> Self {
        self.options.backtrace = true;
        self
    }

    /// With [`execute`](Self::execute), does what [`run`](Self::run) does, for a caller that needs the [`TaskRun`].
    pub fn new_run(&self, handle: JobHandle, task: &Task) -> TaskRun {
        TaskRun::new(handle, self.spec.clone(), task.clone())
    }

    pub async fn execute(&self, run: TaskRun) -> (TaskRun, Result<(), Failure>) {
        self.program.run(run, &self.options).await
    }

    /// The task's writes go to `handle`, which should be in a [scratch pool](crate::scratch_pool).
    pub async fn run(&self, handle: JobHandle, task: &Task) -> Result<Rerun> {
        let folder = handle.folder().clone();
        let ((run, outcome), cpu) = with_cpu_time(self.execute(self.new_run(handle, task))).await;
        Rerun::new(run, outcome, Observed::default(), cpu, folder)
    }

    /// Like [`run`](Self::run), but it also asks the plugin for the measures that [`outputs_agree`](crate::outputs_agree) uses.
    pub async fn run_in_comparison(&self, handle: JobHandle, task: &Task) -> Result<Rerun> {
        let folder = handle.folder().clone();
        let observing = self.program.observe(self.new_run(handle, task), &self.options);
        let ((run, outcome, observed), cpu) = with_cpu_time(observing).await;
        Rerun::new(run, outcome, observed, cpu, folder)
    }

    /// Runs the task until it ends or calls the import that the code was [loaded without](Self::load_without).
    pub async fn calls_left_out_import(&self, handle: JobHandle, task: &Task) -> Result<bool> {
        Ok(self.run_in_comparison(handle, task).await?.observed.called_left_out_import)
    }
}

impl Rerun {
    fn new(
        run: TaskRun,
        outcome: Result<(), Failure>,
        observed: Observed,
        cpu: Duration,
        folder: Folder,
    ) -> Result<Self> {
        if let Err(Failure::Interrupted(why)) = outcome {
            bail!("the rerun of task {} was interrupted: {why}", run.id());
        }
        let (effects, log) = run.into_parts();
        Ok(Self { result: outcome.map(|()| effects), log, cpu, observed, folder })
    }
}

/// Reads the thread's CPU clock around each poll, so that neither waiting nor other processes add to the time.
async fn with_cpu_time<T>(future: impl Future<Output = T>) -> (T, Duration) {
    let mut future = pin!(future);
    let mut spent = Duration::ZERO;
    let timed = poll_fn(|context| {
        let before = thread_cpu_time();
        let poll = future.as_mut().poll(context);
        spent += thread_cpu_time().saturating_sub(before);
        poll
    });
    (timed.await, spent)
}
