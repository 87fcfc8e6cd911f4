//! Building a Python plugin. The project's copy of the SDK does the work, and fetches its own tools.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Result, anyhow, ensure};
use taskbag_system::process::PYTHON;

pub(super) const SDK: &str = "taskbag_sdk";
const HOW_TO_INSTALL: &str = "install Python 3.11 or later, from https://www.python.org or your system's packages";

/// Returns the path of the component.
pub fn build(folder: &Path) -> Result<PathBuf> {
    ensure!(
        folder.join(SDK).is_dir(),
        "{} has no folder {SDK}: copy it from a project made by `taskbag plugin new --lang python`",
        folder.display()
    );
    let version_check = python(&["-c", "import sys; sys.exit(sys.version_info < (3, 11))"], folder)?;
    ensure!(version_check.status.success(), "the {PYTHON} on the PATH is too old: {HOW_TO_INSTALL}");
    let built = python(&["-X", "utf8", "-m", &format!("{SDK}.build")], folder)?;
    ensure!(built.status.success(), "{} did not build: the errors are above", folder.display());
    Ok(String::from_utf8_lossy(&built.stdout).trim_end_matches(['\r', '\n']).into())
}

fn python(arguments: &[&str], folder: &Path) -> Result<Output> {
    let output = Command::new(PYTHON).args(arguments).current_dir(folder).stderr(Stdio::inherit()).output();
    output.map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!("{PYTHON} is not on the PATH: {HOW_TO_INSTALL}"),
        _ => anyhow!("cannot run {PYTHON}: {error}"),
    })
}
