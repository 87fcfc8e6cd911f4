//! Formatting a job's status as text.

use bytesize::ByteSize;
use taskbag_client::{CodeUse, JobId, JobInfo, NoticeState, NoticeStatus, RetryOutlook, State, Status};

use super::result_text;
use crate::context::Context;
use crate::output::{count, seconds, table};

const MAX_FAILURES_SHOWN: usize = 3;

/// The job's state and result, which `run` and `wait` print at the end.
pub fn brief(status: &Status) -> String {
    let Status { job, plugin, tasks, .. } = status;
    let state = plain_state(status);
    let done = match tasks.done == tasks.total {
        true => count(tasks.total, "task"),
        false => format!("{} of {} done", tasks.done, count(tasks.total, "task")),
    };
    let reused = if status.reused > 0 { format!(", {} reused", status.reused) } else { String::new() };
    let failed = if tasks.failed > 0 { format!(", {} failed", tasks.failed) } else { String::new() };
    let left = status.seconds_left.map(|left| format!(", {}", time_left(left))).unwrap_or_default();
    let name = status.name.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
    let mut lines = vec![format!(
        "Job {job} ({name}{plugin}) is {state} after {}: {done}{reused}{failed}{left}.",
        seconds(status.seconds)
    )];
    lines.extend(waiting(status).map(|waiting| format!("It is {waiting}.")));
    // The job's current code is always listed, so a second entry means that other code has contributed.
    if status.code.len() > 1 {
        let contributors = status.code.iter().filter(|code| code.tasks > 0);
        let parts: Vec<_> =
            contributors.map(|code| format!("{} ran {}", code_label(code), count(code.tasks, "task"))).collect();
        lines.push(format!("Its code was swapped: {}.", parts.join(", ")));
    }
    lines.extend(result_text::lines(&status.result));
    lines.join("\n")
}

/// The job's state for a list, where nothing else shows that items failed.
pub fn state(status: &Status) -> String {
    match status.tasks.failed {
        failed @ 1.. if status.state == State::Done => format!("{} ({failed} failed)", status.state),
        _ => plain_state(status),
    }
}

/// In JSON, the state of a paused or waiting job is `running`.
fn plain_state(status: &Status) -> String {
    if status.paused {
        "paused".into()
    } else if status.tasks.done == 0 && !status.waiting_for.is_empty() {
        "waiting".into()
    } else {
        status.state.to_string()
    }
}

/// "waiting for …", if the job is.
pub fn waiting(status: &Status) -> Option<String> {
    (!status.waiting_for.is_empty()).then(|| format!("waiting for {}", status.waiting_for.join(" and ")))
}

/// The phases, code, outputs and storage use, which `status JOB` prints too.
pub fn details(status: &Status) -> String {
    let phases = status.phases.iter().map(|phase| {
        let done = format!("{}/{}", phase.done, phase.total);
        [phase.name.to_string(), done, seconds(phase.wall_seconds), seconds(phase.cpu_seconds)]
    });
    let code = status.code.iter().map(|code| [code_label(code), code.tasks.to_string()]);
    let mut lines =
        vec![format!("\n{}\n\n{}\n", table(["PHASE", "DONE", "WALL", "CPU"], phases), table(["CODE", "TASKS"], code))];
    if let Some(bag) = &status.bag {
        let state = if bag.closed { "closed" } else { "open" };
        lines.push(format!(
            "Bag: {state}, {} in, {} out",
            count(bag.tasks_in, "task"),
            count(bag.results_out, "result")
        ));
    }
    lines.extend(status.outputs.iter().map(|output| format!("Output: {} ({})", output.name, ByteSize(output.bytes))));
    lines.extend(status.folders.iter().map(|name| format!("Output: {name}/")));
    let (storage, usage) = (&status.storage, &status.storage.usage);
    lines.push(format!(
        "Storage: {}, {} read, {} written; ${:.5} at cloud prices",
        count(storage.requests, "request"),
        ByteSize(usage.bytes_read),
        ByteSize(usage.bytes_written),
        storage.dollars
    ));
    lines.join("\n")
}

/// Warnings, failures and what to do about them.
pub fn problems(context: &Context, status: &Status) -> Vec<String> {
    let mut lines: Vec<_> = status.warnings.iter().map(|warning| format!("warning: {warning}")).collect();
    lines.extend(status.failures.iter().take(MAX_FAILURES_SHOWN).map(|failure| {
        let attempts = count(failure.attempts.into(), "attempt");
        format!("error: {}\n  (task {} of phase {}, after {attempts})", failure.error, failure.task, failure.phase)
    }));
    lines.extend(status.error.iter().filter(|_| status.failures.is_empty()).map(|error| format!("error: {error}")));
    lines.extend(advice_on_failure(context, status));
    lines.extend(status.notice.as_ref().and_then(undelivered));
    lines
}

fn undelivered(notice: &NoticeStatus) -> Option<String> {
    let outlook = if notice.state == NoticeState::Pending { "a worker will try again" } else { "it is given up" };
    let attempts = count(notice.attempts.into(), "attempt");
    Some(format!("warning: the notice is not delivered after {attempts}, and {outlook}: {}", notice.error.as_ref()?))
}

/// Advice on how to complete the failed tasks. `None` if there are none, or if the job is cancelled.
pub fn advice_on_failure(context: &Context, status: &Status) -> Option<String> {
    let outlook = status.retry_outlook.filter(|_| status.state != State::Cancelled)?;
    let raised = raised_limits(status);
    if status.info.runs_command && outlook != RetryOutlook::CodeSwapped && raised.is_empty() {
        let swap = context.command(format_args!("swap {} PROGRAM.wasm", status.job));
        return Some(format!(
            "Nothing is written for a file that fails.\n  if the file is wrong, correct it and run `taskbag each` on it again, \
             with --glob\n  if the program has a bug, give the job a corrected one: {swap}"
        ));
    }
    let fix_input = match &status.bag {
        Some(bag) if bag.closed => "if an item is wrong, correct it and start a new job",
        Some(_) => "if an item is wrong, correct it and add it as a new one",
        None => "if an option or an input is wrong, correct it and start a new job",
    };
    let swap = context.command(format_args!("swap {} PLUGIN", status.job));
    let fixes = format!("  {fix_input}\n  if the plugin has a bug, give the job a corrected one: {swap}");
    let retry = context.command(format_args!("retry {}{raised}", status.job));
    Some(match outlook {
        RetryOutlook::CodeSwapped => format!(
            "To run the failed tasks again, and redo the work of the version that failed: {retry}\n  \
             if the results of that version are right, add --keep-results"
        ),
        _ if !raised.is_empty() => format!("To run the failed tasks again with twice the limit: {retry}"),
        RetryOutlook::MaySucceed => format!("To run the failed tasks again: {retry}"),
        RetryOutlook::SameFailure => format!("This will fail in the same way until its cause is fixed:\n{fixes}"),
        RetryOutlook::Unknown => {
            format!("Each task had one attempt:\n  if the cause was temporary, retry with more --attempts\n{fixes}")
        }
    })
}

/// The options for `retry` that double each limit which a failure says to raise.
fn raised_limits(status: &Status) -> String {
    let limits = status.info.limits;
    let mebibytes = |bytes: u64| format!("{}MiB", bytes.div_ceil(1 << 20));
    let doubled = [
        ("--timeout", (2.0 * limits.timeout.as_secs_f64()).to_string()),
        ("--memory", mebibytes(limits.memory_bytes.saturating_mul(2))),
        ("--max-write", mebibytes(limits.written_bytes.saturating_mul(2))),
    ];
    let mut options = String::new();
    for (option, value) in doubled {
        if status.failures.iter().any(|failure| failure.error.contains(&format!("retry JOB {option}"))) {
            options += &format!(" {option} {value}");
        }
    }
    options
}

pub fn paused(context: &Context, job: JobId) -> String {
    format!("Job {job} is paused. Continue it with: {}", context.command(format_args!("resume {job}")))
}

pub fn no_worker(context: &Context, job: &JobInfo) -> String {
    let group = job.group.iter().map(|group| format!(" --group {group}"));
    let needs: String = group.chain(job.secrets.iter().map(|name| format!(" --secret {name}=FILE"))).collect();
    format!("No live worker serves job {}. Start one with: {}", job.id, context.command(format_args!("worker{needs}")))
}

pub fn time_left(seconds: f64) -> String {
    format!("about {} left", humantime::format_duration(std::time::Duration::from_secs((seconds.ceil() as u64).max(1))))
}

fn code_label(code: &CodeUse) -> String {
    code.with.iter().fold(code.plugin.clone(), |label, (import, part)| format!("{label} {import}={part}"))
}
