//! Submitting one set of chained jobs. Each submission has a key, and is repeated until it is acknowledged.

use std::time::Duration;

use anyhow::{Result, ensure};
use taskbag_protocol::{ChainedInput, FileKey, Item, JobHandle, Limits, OutputFile, Pool, Spec};

use super::plugin::Circumstances;
use crate::native::code;
use crate::simulation::Simulation;

/// What one set of jobs is asked to compute.
#[derive(Clone)]
pub struct Inputs {
    /// Differs for each set.
    pub number: u8,
    pub circumstances: Circumstances,
    /// The options of the first job.
    pub options: &'static str,
    pub file: Vec<u8>,
    pub items: Vec<u8>,
}

/// The observer's handles on one set of jobs.
pub struct Jobs {
    pub first: JobHandle,
    /// Reads the output of `first`.
    pub chained: JobHandle,
    /// Comes after `chained` and after a delay, and has a notice.
    pub last: JobHandle,
    pub bag: JobHandle,
    /// Takes the results of `bag` as its items.
    pub fed: JobHandle,
}

impl Jobs {
    pub async fn submit(sim: &Simulation, inputs: &Inputs) -> Result<Self> {
        let spec = |name: &str| Spec {
            key: Some(format!("{name} {}", inputs.number)),
            reuse: true,
            // Under faults that never stop, a task may see many workers die.
            limits: Limits { attempts: 1000, ..Limits::default() },
            ..Spec::default()
        };
        let out = OutputFile { key: FileKey::new("out", None), name: "out".into(), is_folder: false };
        let plain = |name| Spec { outputs: vec![out.clone()], ..spec(name) };
        let submit = |spec| submit(sim, inputs, spec);

        let first = submit(Spec { options: inputs.options.into(), ..plain("first") }).await?;
        let input = ChainedInput { option: "in".into(), source: first.id(), output: "out".into() };
        let chained = submit(Spec { chained: vec![input], ..plain("chained") }).await?;
        let not_before = Some(sim.observer.env().now() + sim.rng.up_to(Duration::from_secs(120)));
        let notify = Some(sim.rng.within(0..=3).to_string());
        let last = submit(Spec { after: vec![chained.id()], not_before, notify, ..plain("last") }).await?;
        let bag = submit(Spec { is_open_bag: true, ..spec("bag") }).await?;
        let fed = submit(Spec { is_open_bag: true, items_from: Some(bag.id()), ..spec("fed") }).await?;
        Ok(Self { first, chained, last, bag, fed })
    }

    pub fn all(&self) -> [&JobHandle; 5] {
        [&self.first, &self.chained, &self.last, &self.bag, &self.fed]
    }
}

/// Two users submit the job at once. A job with no source gets the file, or as a bag the items.
async fn submit(sim: &Simulation, inputs: &Inputs, spec: Spec) -> Result<JobHandle> {
    let attempt = async |pool: Pool| {
        let (handle, mut spec, code) =
            (pool.handle_for(&spec).await?, spec.clone(), code(inputs.circumstances.version));
        if !spec.sources().is_empty() {
            return handle.submit(spec, code).await;
        }
        if spec.is_open_bag {
            return handle.submit_closed_bag(spec, code, inputs.items.iter().enumerate().map(item).collect()).await;
        }
        let file = handle.folder().put(inputs.file.clone().into()).await?;
        spec.read_file("in", handle.folder().path(), file, []);
        handle.submit(spec, code).await
    };
    let (one, other) = futures::try_join!(sim.repeat(&attempt), sim.repeat(&attempt))?;
    ensure!(one.id == other.id, "one key has given two jobs");
    Ok(sim.observer.job_handle(one.id))
}

fn item((index, byte): (usize, &u8)) -> Item {
    Item { id: index.to_string().into(), identity: index.to_string(), payload: vec![*byte].into() }
}
