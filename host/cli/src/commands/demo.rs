//! `demo`: writing the samples into a folder, and running the job that they describe.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Parser;
use serde::Deserialize;
use taskbag_bundle::SAMPLES;
use taskbag_client::replace_file;

use super::run::Run;
use crate::context::Context;
use crate::output::{print, shell_word};

/// The sample that is a [`Script`], and is not written.
const SCRIPT: &str = "demo.json";
const FOLDER_PLACEHOLDER: &str = "{folder}";

#[derive(clap::Args)]
pub struct Demo {
    /// A new or empty folder
    #[arg(default_value = "taskbag-demo")]
    folder: String,
}

#[derive(Deserialize)]
struct Script {
    /// The arguments of `taskbag run`.
    run: Vec<String>,
    next: Vec<Suggestion>,
}

#[derive(Deserialize)]
struct Suggestion {
    purpose: String,
    command: String,
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct RunArguments {
    #[command(flatten)]
    run: Run,
}

impl Demo {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (_, script) = SAMPLES.iter().find(|(name, _)| *name == SCRIPT).context("this build has no demo")?;
        let script: Script = serde_json::from_slice(script)?;
        // An absolute path is never taken for an option, a data set or a job.
        let folder = std::path::absolute(&self.folder).context("name a folder for the samples")?;
        write_samples(&folder)?;
        let words = script.run.iter().map(|word| word.replace(FOLDER_PLACEHOLDER, &folder.to_string_lossy()));
        RunArguments::try_parse_from(words)?.run.run(context).await?;
        if context.json {
            return Ok(());
        }
        print(format_args!("\nThe samples are in {0}. To try more:\n\n  cd {0}", shell_word(&self.folder)))?;
        script
            .next
            .iter()
            .try_for_each(|Suggestion { purpose, command }| print(format_args!("\n  # {purpose}\n  taskbag {command}")))
    }
}

/// The job replaces its outputs, so a folder that has files must be that of an earlier demo.
fn write_samples(folder: &Path) -> Result<()> {
    let samples = SAMPLES.iter().filter(|(name, _)| *name != SCRIPT);
    let files: Vec<(PathBuf, &[u8])> = samples.map(|&(name, content)| (folder.join(name), content)).collect();
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        let has_samples = files.iter().all(|(path, content)| fs::read(path).is_ok_and(|found| found == *content));
        ensure!(
            has_samples,
            "{} has other files, so nothing was written: name a new or empty folder",
            folder.display()
        );
        return Ok(());
    }
    for (path, content) in files {
        let parent = path.parent().unwrap_or(folder);
        fs::create_dir_all(parent).with_context(|| format!("cannot make the folder {}", parent.display()))?;
        replace_file(&path, content)?;
    }
    Ok(())
}
