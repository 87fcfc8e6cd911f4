//! A pipeline as its user writes it: in TOML, or as the body of an HTTP request.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf, absolute};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use taskbag_protocol::{DATA_SCHEME, JOB_SCHEME};
use taskbag_sandbox::{Manifest, OptionKind};
use utoipa::ToSchema;

use crate::error::{Context, Result};
use crate::types::new_job::NewJob;
use crate::types::request::Request;
use crate::usage_error;

/// Starts the value of an input option that names another step's output.
pub(crate) const STEP_SCHEME: &str = "step:";
const MAX_FILE_BYTES: u64 = 2 << 20;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPipeline {
    /// A run is compared with the last one that had this name.
    #[serde(default)]
    #[schema(required)]
    pub name: String,
    /// Each needs a `name`. An input may be step:STEP/OPTION, and `after` and `items_from` name steps.
    pub steps: Vec<NewJob>,
    /// Where relative paths start. Without it, the steps may name no file on this machine.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

impl NewPipeline {
    /// Reads a TOML file. The pipeline's name defaults to the file's.
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = || format!("cannot read {}", path.display());
        let file = File::open(path).with_context(unreadable)?;
        let mut text = String::new();
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        decoded.take(MAX_FILE_BYTES + 1).read_to_string(&mut text).with_context(unreadable)?;
        if text.len() as u64 > MAX_FILE_BYTES {
            usage_error!("{} is over the limit of {} MiB for a pipeline", path.display(), MAX_FILE_BYTES >> 20);
        }
        let mut pipeline: Self = match toml::from_str(&text) {
            Ok(pipeline) => pipeline,
            Err(why) => usage_error!("{}: {}", path.display(), why.to_string().trim_end()),
        };
        if pipeline.name.is_empty() {
            pipeline.name = name_of_file(path);
        }
        let folder = absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        for results in pipeline.steps.iter_mut().filter_map(|step| step.results.as_mut()) {
            *results = folder.join(&results);
        }
        Ok(Self { folder: Some(folder), ..pipeline })
    }
}

/// The words of the file's stem, joined by hyphens.
fn name_of_file(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let words: Vec<_> = stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "pipeline".into() } else { words.join("-") }
}

/// Splits `step:STEP/OPTION`. Returns `None` for a value of any other kind.
pub(crate) fn step_output(value: &str) -> Result<Option<(&str, &str)>> {
    let Some(reference) = value.strip_prefix(STEP_SCHEME) else { return Ok(None) };
    match reference.split_once('/') {
        None => usage_error!("{value} names no output: write one like {value}/out"),
        parts => Ok(parts),
    }
}

/// Makes the relative paths of a step start at the pipeline's folder.
pub(crate) fn start_paths_at(folder: &Path, request: &mut Request, manifest: &Manifest) {
    use OptionKind::{Input, InputFolder, Output, OutputFolder};
    let from_folder = |value: &mut String| {
        if ![DATA_SCHEME, JOB_SCHEME, STEP_SCHEME].iter().any(|scheme| value.starts_with(scheme)) {
            *value = folder.join(&value).to_string_lossy().into_owned();
        }
    };
    for option in &manifest.options {
        if let (Input | InputFolder | Output | OutputFolder, Some(Value::String(value))) =
            (option.kind, request.options.get_mut(&option.name))
        {
            from_folder(value);
        }
    }
    request.items.iter_mut().for_each(from_folder);
}
