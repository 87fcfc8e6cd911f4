//! `compare`, which runs a sample of a job's tasks with its current code and with a candidate.

use anyhow::Result;
use serde_json::json;
use taskbag_client::JobRef;
use taskbag_replay::{
    CompareOptions, Comparison, Counts, Difference, Finding, MAX_RERUNS_AT_ONCE, PhaseCounts, compare,
};

use super::grants::GrantArgs;
use crate::args::Replacement;
use crate::context::Context;
use crate::output::{count, table};
use crate::pool_client::PoolClient;

#[derive(clap::Args)]
pub struct Compare {
    job: JobRef,
    /// IMPORT=PLUGIN for one of its imports, or PLUGIN for the job's own plugin
    #[arg(value_name = "[IMPORT=]PLUGIN")]
    candidate: Replacement,
    /// How many tasks to run again; those that failed come first
    #[arg(long, value_name = "N", default_value_t = CompareOptions::DEFAULT_SAMPLE_SIZE)]
    sample: usize,
    /// How many of the tasks that are not the same to show
    #[arg(long, value_name = "N", default_value_t = CompareOptions::DEFAULT_LIMIT)]
    limit: usize,
    #[command(flatten)]
    grants: GrantArgs,
}

impl Compare {
    pub async fn run(self, context: &Context) -> Result<()> {
        let options = CompareOptions {
            import: self.candidate.import,
            candidate: self.candidate.plugin,
            sample_size: self.sample,
            offset: 0,
            limit: self.limit,
            grants: self.grants.read()?,
        };
        let client = context.client_with_room_for(MAX_RERUNS_AT_ONCE).await?;
        let job = client.resolve_job(&self.job).await?;
        let comparison: Comparison = match &client {
            PoolClient::Server(server) if options.grants.is_empty() => {
                let settings =
                    json!({ "import": options.import, "sample": options.sample_size, "limit": options.limit });
                server.compare(job, &options.candidate, settings).await?
            }
            _ => compare(client.store("a sample with the network or a secret")?, job, &options).await?,
        };
        context.show(&comparison, describe(&comparison))
    }
}

fn describe(comparison: &Comparison) -> String {
    let Comparison { current, candidate, .. } = comparison;
    let Counts { sampled, same, within_tolerance, differ, failed, fixed, inconclusive } = comparison.counts;
    let mut lines = vec![
        format!("{candidate} against {current}, on {}:", count(sampled as u64, "task")),
        format!("  {same} the same, {differ} different, {failed} failed, {inconclusive} inconclusive, {fixed} fixed"),
    ];
    if within_tolerance > 0 {
        lines.push(format!("  {within_tolerance} of the same have other bytes, within the plugin's tolerance"));
    }
    lines.extend(comparison.largest_change.map(|change| format!("  numbers are up to {} apart", fraction(change))));
    lines.extend(comparison.cpu_ratio.map(|ratio| {
        let [new, old] = [comparison.candidate_cpu_seconds, comparison.current_cpu_seconds];
        format!("  {ratio:.2} times the CPU time ({new:.3} s against {old:.3} s)")
    }));
    let phases = comparison.phases.iter().map(|PhaseCounts { phase, counts }| {
        let [same, differ, failed, inconclusive, fixed] =
            [counts.same, counts.differ, counts.failed, counts.inconclusive, counts.fixed].map(|it| it.to_string());
        [phase.to_string(), same, differ, failed, inconclusive, fixed]
    });
    lines.push(format!("\n{}", table(["PHASE", "SAME", "DIFFERENT", "FAILED", "INCONCLUSIVE", "FIXED"], phases)));
    lines.extend(comparison.findings.iter().map(describe_finding));
    if comparison.next_offset.is_some() {
        lines.push(format!("\nA higher --limit shows the other {}.", sampled - same - comparison.findings.len()));
    }
    lines.join("\n")
}

fn describe_finding(finding: &Finding) -> String {
    let Finding { task, item, phase, differences, .. } = finding;
    let item = if item.is_null() { String::new() } else { format!(" (item {item})") };
    let first_line = finding.detail.lines().next().unwrap_or_default();
    let mut lines = vec![format!("\ntask {task}{item} of phase {phase}: {first_line}")];
    for Difference { path, old, new, change } in differences {
        let apart = change.map(|change| format!(" ({} apart)", fraction(change))).unwrap_or_default();
        lines.push(format!("  {path}: was {old}, now {new}{apart}"));
    }
    let unlisted = finding.difference_count - differences.len() as u64;
    if unlisted > 0 {
        lines.push(format!("  and {}", count(unlisted, "other difference")));
    }
    lines.join("\n")
}

/// A percentage, or a power of ten for a difference in rounding.
fn fraction(fraction: f64) -> String {
    if fraction >= 0.001 { format!("{:.1}%", fraction * 100.0) } else { format!("{fraction:.1e} of their size") }
}
