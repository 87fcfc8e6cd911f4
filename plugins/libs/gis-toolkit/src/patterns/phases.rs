//! The phases that all patterns share: reading the layers, and assembling the output.

use gis_formats::{OutputFormat, Totals};
use gis_input::{Extent, Findings, Span};
use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use super::job::{Job, StoredJob};
use super::rows::Written;
use super::step::{Step, emit, results};
use super::tool::{Setup, Tool};
use crate::files::Files;
use crate::input::{Layer, LayerInfo, LayerRead, LayerStats, Layers, Opened, Opening, StoredSpan, StreamedSpan};
use crate::output::{Placement, Placing, Target};
use crate::store::SamplePoint;

/// About how many tasks read large layers, and how many work on them.
pub const TASKS: u64 = 128;

#[derive(Serialize, Deserialize)]
enum SharedStep {
    OpenTiles(Opening),
    Open,
    Survey(Box<Layer>, Span),
    Settle(Box<Layers>),
    Read(Box<Layer>, Span),
    Collect(Box<Layers>),
    Assemble(Box<Assembly>),
    Place(StoredJob, Placement),
    JoinPlaced(StoredJob, Placing),
}

/// What the task that assembles the output needs.
#[derive(Serialize, Deserialize)]
pub struct Assembly {
    pub job: StoredJob,
    pub layers: Layers,
    pub stats: Vec<LayerStats>,
}

/// What a task that writes rows emits.
#[derive(Default, Serialize, Deserialize)]
pub struct TaskOutput {
    pub written: Written,
    /// It is there if the task streamed a segment.
    pub streamed: Option<StreamedSpan>,
}

impl From<Written> for TaskOutput {
    fn from(written: Written) -> Self {
        Self { written, streamed: None }
    }
}

/// What a pattern starts from.
pub struct Ready {
    pub job: Job,
    pub samples: Vec<SamplePoint>,
    pub assembly: Assembly,
}

/// Says how a pattern wants its layers to be read.
pub type Prepare<'a> = Box<dyn Fn(&Files, &mut Layers) -> Result<()> + 'a>;

/// Starts a pattern's own tasks. Those that write rows must come under a call of [`assemble_after`].
pub type Begin = fn(Ready, &Task<Step>) -> Result<()>;

/// A task of a tool.
pub struct Phases<'a> {
    pub tool: &'a dyn Tool,
    pub files: Files,
    pub task: &'a Task<Step>,
    pub prepare: Prepare<'a>,
    pub begin: Begin,
}

impl Phases<'_> {
    /// Runs the job's first task.
    pub fn start(&self) -> Result<()> {
        let openings = Opening::all(&self.files)?;
        if openings.is_empty() {
            return self.open(&mut std::iter::empty());
        }
        for opening in openings {
            self.task.phase("open").spawn(Step::shared(&SharedStep::OpenTiles(opening))?)?;
        }
        self.task.phase("plan").join(Step::shared(&SharedStep::Open)?)
    }

    fn open(&self, opened: &mut dyn Iterator<Item = Result<Opened>>) -> Result<()> {
        let mut layers = Layers::open(&self.files, TASKS, opened)?;
        (self.prepare)(&self.files, &mut layers)?;
        self.read(layers)
    }

    /// Starts the tasks that read the layers.
    pub fn read(&self, layers: Layers) -> Result<()> {
        let surveys = layers.surveys(&self.files)?;
        if !surveys.is_empty() {
            self.spawn_spans("survey", surveys, SharedStep::Survey)?;
            return self.task.phase("plan").join(Step::shared(&SharedStep::Settle(layers.into()))?);
        }
        let reads = layers.reads()?;
        if reads.is_empty() {
            return self.collect(layers, &mut std::iter::empty());
        }
        self.spawn_spans("read", reads, SharedStep::Read)?;
        self.task.phase("plan").join(Step::shared(&SharedStep::Collect(layers.into()))?)
    }

    pub fn run(&self, step: &Step) -> Result<()> {
        let Self { files, task, .. } = self;
        match step.unpack()? {
            SharedStep::OpenTiles(opening) => emit(task, opening.run(files)),
            SharedStep::Open => self.open(&mut results(task)),
            SharedStep::Survey(layer, span) => emit(task, layer.survey(&span)?),
            SharedStep::Settle(mut layers) => {
                layers.settle(files, &mut results(task))?;
                self.read(*layers)
            }
            SharedStep::Read(layer, span) => emit(task, layer.store(files, &span)?),
            SharedStep::Collect(layers) => self.collect(*layers, &mut results(task)),
            SharedStep::Assemble(assembly) => self.assemble(*assembly),
            SharedStep::Place(job, placement) => emit(task, job.load()?.target.place(files, &placement)?),
            SharedStep::JoinPlaced(job, placing) => job.load()?.target.join_placed(files, placing, &mut results(task)),
        }
    }

    pub fn target(&self, layers: &Layers, infos: &[LayerInfo], stats: &[LayerStats]) -> Result<Target> {
        let frame = Some(stats[0].extent).filter(|extent| !extent.bounds().is_empty());
        Target::new(&self.files, layers, self.tool.columns(infos)?, frame)
    }

    fn spawn_spans(
        &self,
        phase: &str,
        spans: Vec<(&Layer, Span)>,
        step: fn(Box<Layer>, Span) -> SharedStep,
    ) -> Result<()> {
        spans.into_iter().try_for_each(|(layer, span)| {
            self.task.phase(phase).cost(span.bytes() as f64).spawn(Step::shared(&step(layer.clone().into(), span))?)
        })
    }

    fn collect(&self, mut layers: Layers, stored: &mut dyn Iterator<Item = Result<StoredSpan>>) -> Result<()> {
        let files = &self.files;
        let Some(reads) = layers.collect(files, stored)? else { return self.read(layers) };
        let (mut infos, mut stats, mut samples, mut catalogs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, LayerRead { fields, stats: own, samples: own_samples, catalog }) in reads.into_iter().enumerate() {
            infos.push(LayerInfo { index, name: layers[index].source().name().to_owned(), fields, types: own.types });
            stats.push(own);
            samples.extend(own_samples);
            catalogs.push(catalog);
        }
        if layers.streamed().is_none() && !layers.review(files, &stats)? {
            return self.read(layers);
        }
        let target = self.target(&layers, &infos, &stats)?;
        let writes_geometry = OutputFormat::of(files.out.name())?.has_geometry();
        let setup = Setup { layers: infos, crs: layers.crs().cloned(), writes_geometry };
        let extent = Extent::from(stats.iter().map(|stats| stats.extent.bounds()).fold(Bounds::EMPTY, Bounds::union));
        let job = Job { setup, target, catalogs, extent };
        let assembly = Assembly { job: job.store()?, layers, stats };
        (self.begin)(Ready { job, samples, assembly }, self.task)
    }

    fn assemble(&self, Assembly { job, mut layers, mut stats }: Assembly) -> Result<()> {
        let Self { files, task, .. } = self;
        let mut outputs = results::<TaskOutput>(task).collect::<Result<Vec<_>>>()?;
        outputs.sort_by_key(|output| output.written.order);
        let (mut parts, mut streamed, mut collapsed, mut skipped) = (Vec::new(), Vec::new(), 0, Findings::default());
        for TaskOutput { written, streamed: span } in outputs {
            parts.push(written.encoded.part);
            collapsed += written.encoded.collapsed;
            skipped.append(written.skipped, 0);
            streamed.extend(span);
        }
        if !streamed.is_empty() && !layers.review_streamed(files, streamed, &mut stats)? {
            return self.read(layers);
        }
        if let Some(summary) = skipped.summary() {
            warn(format_args!("{}: skipped {summary}", layers[0].source().name()));
        }
        stats[0].skipped.append(skipped, 0);

        let target = job.load()?.target;
        task.emit(target.report(files, &stats, Totals::of(&parts).features, collapsed)?)?;
        let Some(placing) = target.join(files, parts, self.tool.geometry_types(stats[0].types))? else { return Ok(()) };
        for (placement, cost) in placing.placements() {
            task.phase("assemble").cost(cost).spawn(Step::shared(&SharedStep::Place(job.clone(), placement))?)?;
        }
        task.phase("assemble").join(Step::shared(&SharedStep::JoinPlaced(job, placing))?)
    }
}

/// Has the output assembled from the [`TaskOutput`]s of this task's children.
pub fn assemble_after(assembly: Assembly, task: &Task<Step>) -> Result<()> {
    task.phase("assemble").join(Step::shared(&SharedStep::Assemble(assembly.into()))?)
}
