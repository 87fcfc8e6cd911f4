//! Writing a new project from the templates and the SDK that the binary carries.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use taskbag_bundle::SOURCES;
use taskbag_client::{check_name, usage_error};

use super::python;

/// Has a folder for each template, and one of files that all the Rust templates get.
const TEMPLATES: &str = "sdk/templates/";
pub const DEFAULT_TEMPLATE: &str = "task";
const SHARED: &str = "shared";
const PYTHON_TEMPLATE: &str = "python";
/// Holds the Python SDK, which a project keeps beside its own modules.
const PYTHON_SOURCES: &str = "sdk/python/src/";
const INTERFACES: &str = "wit/";
/// Where a Rust project keeps the other sources. The templates' manifests point there.
const VENDOR: &str = "vendor";
const PLACEHOLDER: &str = "my-plugin";

/// A path in the new project, and the file's content.
type ProjectFile = (PathBuf, Cow<'static, [u8]>);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
}

/// The kinds of plugin that can be written in Rust. Python has only the default one.
pub fn templates() -> BTreeSet<&'static str> {
    let folders = SOURCES.iter().filter_map(|(path, _)| in_template(path)).map(|(name, _)| name);
    folders.filter(|name| ![SHARED, PYTHON_TEMPLATE].contains(name)).collect()
}

/// Returns the plugin's name. The folder may exist, but none of the project's files may.
pub fn create(folder: &Path, language: Language, template: &str, name: Option<&str>) -> Result<String> {
    if language == Language::Python && template != DEFAULT_TEMPLATE {
        usage_error!("a {template} can only be written in Rust: leave out --lang or --template");
    }
    let name = name.map_or_else(|| name_of(folder), str::to_owned);
    let suits_cargo = name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.contains('.');
    if !suits_cargo || check_name("a plugin", &name).is_err() {
        usage_error!(
            "{name:?} cannot name a plugin: give --name a short word of a to z, digits and -, with a letter first"
        );
    }
    let files = match language {
        Language::Rust => rust_files(template, &name),
        Language::Python => python_files(&name),
    };
    let files: Vec<_> = files.into_iter().map(|(path, content)| (folder.join(path), content)).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!("{} exists already, so nothing was written: name a new or empty folder", path.display());
    }
    let mut written = Vec::new();
    for (path, content) in &files {
        let file = create_file(path).inspect(|_| written.push(path));
        if let Err(error) = file.and_then(|mut file| file.write_all(content)) {
            written.iter().for_each(|path| drop(fs::remove_file(path)));
            return Err(error).with_context(|| format!("cannot write {}", path.display()));
        }
    }
    Ok(name)
}

/// The template that a bundled source belongs to, and its path there.
fn in_template(path: &str) -> Option<(&str, &str)> {
    path.strip_prefix(TEMPLATES)?.split_once('/')
}

fn template_files(template: &str, name: &str) -> impl Iterator<Item = ProjectFile> {
    SOURCES.iter().filter_map(move |&(path, content)| {
        let (_, path) = in_template(path).filter(|(owner, _)| *owner == template)?;
        Some((path.into(), String::from_utf8_lossy(content).replace(PLACEHOLDER, name).into_bytes().into()))
    })
}

fn rust_files(template: &str, name: &str) -> Vec<ProjectFile> {
    let sdk = SOURCES.iter().filter(|(path, _)| !path.starts_with(TEMPLATES) && !path.starts_with(PYTHON_SOURCES));
    let vendored = sdk.map(|&(path, content)| {
        let content = if path.ends_with("Cargo.toml") { without_workspace(content).into() } else { content.into() };
        (Path::new(VENDOR).join(path), content)
    });
    template_files(template, name).chain(template_files(SHARED, name)).chain(vendored).collect()
}

fn python_files(name: &str) -> Vec<ProjectFile> {
    let sdk =
        SOURCES.iter().filter_map(|&(path, content)| Some((path.strip_prefix(PYTHON_SOURCES)?.into(), content.into())));
    let interfaces = SOURCES.iter().filter(|(path, _)| path.starts_with(INTERFACES));
    let interfaces = interfaces.map(|&(path, content)| (Path::new(python::SDK).join(path), content.into()));
    template_files(PYTHON_TEMPLATE, name).chain(sdk).chain(interfaces).collect()
}

/// The SDK's manifests name the workspace of Taskbag's own plugins, which a new project lacks.
fn without_workspace(manifest: &[u8]) -> Vec<u8> {
    let lines = manifest.split_inclusive(|&byte| byte == b'\n');
    lines.filter(|line| !line.starts_with(b"workspace = ")).flatten().copied().collect()
}

/// `My Plugin` gives `my-plugin`.
fn name_of(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

fn create_file(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)
}
