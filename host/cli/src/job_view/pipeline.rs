//! Formatting a pipeline's status as text.

use taskbag_client::{PipelineStatus, StepStatus};

use crate::output::{count, table};

/// A table of the steps, the errors of those that failed, and the pipeline's state.
pub fn describe(pipeline: &PipelineStatus) -> String {
    let rows = pipeline.steps.iter().map(|step| {
        [
            step.name.clone(),
            step.state.to_string(),
            format!("{}/{}", step.tasks.done, step.tasks.total),
            step.reused.to_string(),
            step.job.map(|job| job.to_string()).unwrap_or_default(),
            step.reason.clone(),
        ]
    });
    let mut lines = vec![table(["STEP", "STATE", "TASKS", "REUSED", "JOB", "WHY"], rows)];
    lines.extend(
        pipeline.steps.iter().filter_map(|step| Some(format!("error: {}: {}", step.name, step.error.as_ref()?))),
    );
    let ran = pipeline.steps.iter().filter(|step| step.tasks.done + step.tasks.failed > step.reused).count();
    lines.push(format!("The pipeline {} is {}: {ran} of {} ran.", pipeline.name, pipeline.state, step_count(pipeline)));
    lines.join("\n")
}

/// What a dry run found.
pub fn describe_plan(pipeline: &PipelineStatus) -> String {
    let runs = |step: &StepStatus| if step.runs { "yes" } else { "no" }.to_owned();
    let rows =
        pipeline.steps.iter().map(|step| [step.name.clone(), step.plugin.clone(), runs(step), step.reason.clone()]);
    let to_run = pipeline.steps.iter().filter(|step| step.runs).count();
    format!("{}\n{to_run} of {} would run.", table(["STEP", "PLUGIN", "RUNS", "WHY"], rows), step_count(pipeline))
}

fn step_count(pipeline: &PipelineStatus) -> String {
    count(pipeline.steps.len() as u64, "step")
}
