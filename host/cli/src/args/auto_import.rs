//! `--with`, which chooses the component for an import: by name, or with `auto` by timing the candidates.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::Result;
use taskbag_client::{Error, PluginRef, Request, Resolved, usage_error};
use taskbag_predict::{Candidate, ComponentChoice, PredictOptions, choose_component};

use crate::output::{count, print_stderr, table};
use crate::pool_client::PoolClient;

/// `IMPORT=PLUGIN`, `IMPORT=auto` or `IMPORT=auto:PLUGIN,…`.
#[derive(Debug, Clone)]
pub struct ImportArg {
    import: String,
    choice: Choice,
}

#[derive(Debug, Clone)]
enum Choice {
    Plugin(PluginRef),
    /// The candidates that the user named, if any.
    Auto(Vec<PluginRef>),
}

impl FromStr for ImportArg {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let Some((import, choice)) = text.split_once('=') else { usage_error!("write IMPORT=PLUGIN") };
        let choice = match choice.strip_prefix("auto:") {
            Some(named) => Choice::Auto(named.split(',').map(str::parse).collect::<Result<_, _>>()?),
            None if choice == "auto" => Choice::Auto(Vec::new()),
            None => Choice::Plugin(choice.parse()?),
        };
        Ok(Self { import: import.into(), choice })
    }
}

/// Puts a component for each of `imports` in the request. For `auto` it prints the measurements.
pub async fn fill_imports(
    client: &PoolClient,
    plugin: &Resolved,
    imports: &[ImportArg],
    request: &mut Request,
) -> Result<()> {
    // The last choice for an import counts.
    let choices: BTreeMap<_, _> = imports.iter().map(|it| (&it.import, &it.choice)).collect();
    for (&import, choice) in &choices {
        if let Choice::Plugin(component) = choice {
            request.with.insert(import.clone(), component.clone());
        }
    }
    for (import, choice) in choices {
        if let Choice::Auto(named) = choice {
            let client = client.store("--with IMPORT=auto")?;
            let choice = choose_component(client, plugin, request, import, named, &PredictOptions::default()).await?;
            print_stderr(describe(import, &choice));
            request.with.insert(import.clone(), choice.candidates[choice.chosen].plugin.clone());
        }
    }
    Ok(())
}

fn describe(import: &str, choice: &ComponentChoice) -> String {
    let chosen = &choice.candidates[choice.chosen].label;
    if choice.sampled == 0 {
        return format!("No sampled task calls the {import}, so kept the default, --with {import}={chosen}");
    }
    let rows = choice.candidates.iter().map(|it| [it.label.clone(), format!("{:.3} s", it.cpu_seconds), outcome(it)]);
    let mut lines = vec![table(["PLUGIN", "CPU", "OUTPUT"], rows)];
    if choice.candidates.iter().any(|candidate| candidate.error.is_none() && !candidate.may_win()) {
        lines.push(format!("One whose output differs is chosen only if you name it: --with {import}=auto:PLUGIN"));
    }
    lines.push(format!("On a sample of {}, chose --with {import}={chosen}", count(choice.sampled as u64, "task")));
    lines.join("\n")
}

fn outcome(candidate: &Candidate) -> String {
    match (&candidate.error, candidate.differ) {
        (Some(error), _) => format!("failed: {}", error.lines().next().unwrap_or_default()),
        (None, 0) => "the same as the default's".into(),
        (None, differ) => format!("differs from the default's in {}", count(differ as u64, "task")),
    }
}
