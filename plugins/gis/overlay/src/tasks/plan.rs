//! The second phase: decides from boxes alone which task clips what.

use gis_toolkit::input::{LayerRead, Layers, StoredSpan};
use gis_toolkit::plan::{Region, budget};
use gis_toolkit::store::Catalog;
use taskbag_sdk::prelude::*;

use super::step::{Assembly, Plan, Step};
use super::{ranks, read};
use crate::options::{Overlay, Strategy};
use crate::output::Layout;
use crate::plan::{Pass, Planner, WorkUnit};
use crate::side::{Both, Side};

/// `--predicate disjoint` makes a row for nearly every pair of features.
const MAX_DISJOINT_PAIRS: u64 = 100_000_000;

/// `stored` holds the result for each of the layers' reads.
pub fn run(
    options: &Overlay,
    mut layers: Layers,
    stored: &mut dyn Iterator<Item = Result<StoredSpan>>,
    task: &Task<Step>,
) -> Result<()> {
    let files = options.files();
    let Some(reads) = layers.collect(&files, stored)? else { return read::spawn(options, layers, task) };
    let [base, overlay] = <[LayerRead; 2]>::try_from(reads).ok().context("an overlay has two layers")?;
    let stats = [base.stats, overlay.stats];
    if layers.streamed().is_none() && !layers.review(&files, &stats)? {
        return read::spawn(options, layers, task);
    }
    let stats = Both::from(stats);
    let pairs = u64::from(stats.base.kept) * u64::from(stats.overlay.kept);
    ensure!(
        !options.tests_all_pairs() || pairs <= MAX_DISJOINT_PAIRS,
        "--predicate disjoint would test {pairs} pairs and write most of them, and the limit is {MAX_DISJOINT_PAIRS}: \
         use smaller layers"
    );
    let layout = Layout::new(options, &layers, [base.fields, overlay.fields].into(), &stats)?.store()?;
    if let Some(streamed) = layers.streamed() {
        for segment in layers.segments() {
            let step = Step::Stream(layout.clone(), streamed.clone().into(), segment.clone(), overlay.catalog.all());
            task.phase("clip").cost(segment.span.bytes() as f64).spawn(step)?;
        }
        let assembly = Assembly { layout, stats, streamed_layers: Some(layers) };
        return task.phase("assemble").join(Step::Assemble(assembly.into()));
    }
    let vertices = stats.base.vertices + stats.overlay.vertices;
    let (catalogs, tasks) = (Both { base: base.catalog, overlay: overlay.catalog }, options.clipping_tasks(vertices));
    let planner = Planner { catalogs, budget: budget(vertices, tasks), layout };
    let regions = Region::cover([base.samples, overlay.samples].concat(), tasks);
    let mut plan = Plan { planner, regions, stats };
    match spawn_merges(&mut plan.planner.catalogs, task)? {
        0 => start_clipping(options, plan, task),
        _ => task.phase("plan").join(Step::PlanMerged(plan.into())),
    }
}

/// Hands the chunks of any layer that is in no spatial order to tasks that merge them. Returns how many tasks those are.
fn spawn_merges(catalogs: &mut Both<Catalog>, task: &Task<Step>) -> Result<usize> {
    let mut count = 0;
    for side in Side::BOTH {
        let parts = catalogs[side].parts_to_merge();
        if !parts.is_empty() {
            catalogs[side] = Catalog::default();
        }
        count += parts.len();
        parts.into_iter().try_for_each(|part| task.phase("merge").spawn(Step::Merge(side, part)))?;
    }
    Ok(count)
}

pub fn after_merges(options: &Overlay, mut plan: Plan, task: &Task<Step>) -> Result<()> {
    for merged in task.results::<(Side, Catalog)>() {
        let (side, part) = merged?;
        plan.planner.catalogs[side].append(part);
    }
    start_clipping(options, plan, task)
}

fn start_clipping(options: &Overlay, Plan { planner, regions, stats }: Plan, task: &Task<Step>) -> Result<()> {
    if options.strategy == Strategy::Dynamic && regions.len() > 1 {
        spawn_region_planners(options, &planner, &regions, task)?;
    } else {
        plan_all_regions(options, &planner, &regions, task)?;
    }
    let assembly = Assembly { layout: planner.layout, stats, streamed_layers: None };
    task.phase("assemble").join(Step::Assemble(assembly.into()))
}

pub fn spawn_region_planners(
    options: &Overlay,
    planner: &Planner,
    regions: &[Region],
    task: &Task<Step>,
) -> Result<()> {
    let planner = Blob::new(postcard::to_stdvec(planner)?);
    for pass in Pass::all(options) {
        regions
            .iter()
            .try_for_each(|&region| task.phase("plan").spawn(Step::PlanRegion(planner.clone(), pass, region)))?;
    }
    Ok(())
}

pub fn region(options: &Overlay, planner: &Blob, pass: Pass, region: Region, task: &Task<Step>) -> Result<()> {
    let planner: Planner = postcard::from_bytes(&planner.read()?)?;
    spawn_by_cost(planner.units(options, pass, region)?, &planner.layout, task)
}

fn plan_all_regions(options: &Overlay, planner: &Planner, regions: &[Region], task: &Task<Step>) -> Result<()> {
    let mut for_ranks = Vec::new();
    for pass in Pass::all(options) {
        let mut units = Vec::new();
        for &region in regions {
            units.extend(planner.units(options, pass, region)?);
        }
        match options.strategy {
            Strategy::Static => spawn_equal_counts(units, options.static_shares, &planner.layout, task)?,
            Strategy::Dynamic | Strategy::Centralized => spawn_by_cost(units, &planner.layout, task)?,
            Strategy::Mpi => for_ranks.extend(units),
        }
    }
    if options.strategy == Strategy::Mpi {
        ranks::spawn(for_ranks, options.ranks, &planner.layout, task)?;
    }
    Ok(())
}

fn spawn_by_cost(units: Vec<WorkUnit>, layout: &Blob, task: &Task<Step>) -> Result<()> {
    units.into_iter().try_for_each(|unit| {
        task.phase("clip").cost(unit.features.cost as f64).spawn(match unit.features.slices.len() {
            1 => Step::Clip(layout.clone(), vec![unit]),
            _ => Step::SpawnSlices(layout.clone(), unit),
        })
    })
}

/// Starts at most `tasks` tasks, with about equally many subjects each.
fn spawn_equal_counts(units: Vec<WorkUnit>, tasks: usize, layout: &Blob, task: &Task<Step>) -> Result<()> {
    let total: u64 = units.iter().map(|unit| unit.features.subject_count).sum();
    let (mut assigned, mut groups) = (0, vec![Vec::new(); tasks]);
    for unit in units {
        let group = (assigned * tasks as u64 / total) as usize;
        assigned += unit.features.subject_count;
        groups[group].push(unit);
    }
    groups.retain(|group| !group.is_empty());
    groups.into_iter().try_for_each(|group| task.phase("clip").spawn(Step::Clip(layout.clone(), group)))
}
