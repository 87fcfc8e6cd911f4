//! One run of a command: its arguments and streams before it starts, and its outputs once it has succeeded.

use std::sync::Arc;

use futures::StreamExt;
use serde_json::{Value, json};
use taskbag_protocol::command_options::{ARGS, IN, OUT};
use taskbag_protocol::{Data, Failure, PART_BYTES, TaskRun};
use wasmtime_wasi::WasiCtxBuilder;

use super::file_system::{FileSystem, INPUT_FOLDER, OUTPUT_FOLDER, Opened};
use super::input_file::InputFile;
use super::output_file::OutputFile;
use super::standard_output::StandardOutput;
use super::streams::{FileReader, StandardOutputWriter};

const INPUT_PLACEHOLDER: &str = "{in}";
const OUTPUT_PLACEHOLDER: &str = "{out}";
/// The first argument. It is not the program's real name, so that renaming the program changes no output.
const PROGRAM_NAME: &str = "program";

pub(crate) struct CommandTask {
    /// The input's path in the user's folder.
    pub path: String,
    pub arguments: Vec<String>,
    pub files: FileSystem,
    /// Absent if an argument names the input. Standard input is then empty.
    pub stdin: Option<Opened>,
    /// Absent if an argument names the output. Standard output then goes to the log.
    pub stdout: Option<Arc<StandardOutput>>,
}

impl CommandTask {
    /// The task's payload is the path of its file, as JSON.
    pub async fn new(run: &mut TaskRun) -> Result<Self, Failure> {
        let path: Option<String> = match run.payload() {
            Data::Inline(json) => serde_json::from_slice(&json).ok(),
            Data::Stored(_) => None,
        };
        let no_file = || Failure::Permanent("a WASI command runs on files: start it with `taskbag each`".into());
        let path = path.ok_or_else(no_file)?;
        let reader = run.open_folder_file(IN, &path, None).await?.ok_or_else(no_file)?;

        let options: Value = serde_json::from_str(run.options()).unwrap_or_default();
        let given: Vec<_> = options[ARGS].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let uses = |placeholder| given.iter().any(|argument| argument.contains(placeholder));
        let name = split_name(&path).1;
        let arguments = [PROGRAM_NAME].iter().chain(&given).map(|argument| fill_in(argument, name)).collect();

        let max_bytes = run.limits().written_bytes;
        let (files, input) = FileSystem::new(name, InputFile::new(reader), max_bytes);
        let stdin = (!uses(INPUT_PLACEHOLDER)).then_some(input);
        let stdout = (!uses(OUTPUT_PLACEHOLDER)).then(|| Arc::new(StandardOutput::new(run.blob_folder(), max_bytes)));
        Ok(Self { path, arguments, files, stdin, stdout })
    }

    /// Gives a WASI 0.2 command its arguments and standard streams.
    pub fn connect(&self, wasi: &mut WasiCtxBuilder) {
        wasi.args(&self.arguments);
        if let Some(input) = &self.stdin {
            wasi.stdin(FileReader::new(input.node.clone(), 0));
        }
        if let Some(output) = &self.stdout {
            wasi.stdout(StandardOutputWriter::new(output.clone()));
        }
    }

    /// Makes what the command wrote the task's outputs, and the list of their paths its result. `/out` stands for the
    /// place in the output folder that the input's own folder has in the input folder.
    pub async fn set_outputs(&self, run: &mut TaskRun) -> Result<(), Failure> {
        let (parent, _) = split_name(&self.path);
        let mut paths = Vec::new();
        for (path, file) in self.files.outputs() {
            let path = format!("{parent}{path}");
            set_output(run, &path, file).await?;
            paths.push(path);
        }
        // A command that wrote files and printed nothing has no use for an empty file beside them.
        if let Some(stdout) = self.stdout.as_ref().filter(|stdout| paths.is_empty() || !stdout.is_empty()) {
            if paths.contains(&self.path) {
                return Err(Failure::Permanent(format!(
                    "the program wrote the file that its standard output becomes: name it as {OUTPUT_PLACEHOLDER}"
                )));
            }
            let (stored, rest) = stdout.finish().await?;
            run.finish_folder_file(OUT, &self.path, stored, rest).await?;
            paths.push(self.path.clone());
        }
        if paths.is_empty() {
            run.warn(format!("the program succeeded, but wrote nothing to {OUTPUT_PLACEHOLDER} or beside it"));
        }
        run.emit(Data::Inline(json!(paths).to_string().into())).await
    }
}

async fn set_output(run: &mut TaskRun, path: &str, file: &OutputFile) -> Result<(), Failure> {
    let folder = run.blob_folder();
    let in_full_parts = file.size() - file.size() % PART_BYTES as u64;
    let parts = (0..in_full_parts).step_by(PART_BYTES).map(|offset| file.read(offset, PART_BYTES).map(Into::into));
    let stored = folder.put_all(futures::stream::iter(parts).boxed()).await?;
    run.finish_folder_file(OUT, path, stored, file.read(in_full_parts, PART_BYTES)?.into()).await
}

/// Splits a path after its last `/`.
fn split_name(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// Replaces both placeholders in one pass, since the file's name may itself contain one.
fn fill_in(argument: &str, name: &str) -> String {
    let (input, output) = (format!("{INPUT_FOLDER}/{name}"), format!("{OUTPUT_FOLDER}/{name}"));
    let pieces = argument.split(INPUT_PLACEHOLDER).map(|piece| piece.replace(OUTPUT_PLACEHOLDER, &output));
    pieces.collect::<Vec<_>>().join(&input)
}
