//! What a plugin says about itself. Forms and command lines are generated from it, so it is checked closely.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result};

const FORMAT: u64 = 1;
const MAX_MANIFEST_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 64;
const NAME_RULE: &str = "up to 64 lower-case letters and digits, in words joined by hyphens, starting with a letter";

/// A plugin's help, options and needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the document's format.
    #[serde(rename = "manifest")]
    pub format: u64,
    /// The name that the plugin is pushed under, unless the user gives another.
    pub name: String,
    /// Help text.
    #[serde(default)]
    pub about: String,
    /// The options, in the order to show them in.
    #[serde(default)]
    pub options: Vec<OptionSpec>,
    /// The default component for each import, by the import's short name.
    #[serde(default)]
    pub imports: BTreeMap<String, String>,
    /// The grants that the plugin would like, such as `net`.
    #[serde(default)]
    pub capabilities: Vec<String>,
}

/// One option of a plugin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OptionSpec {
    /// The flag without its dashes, and the key in the job's options.
    pub name: String,
    /// Help text.
    #[serde(default)]
    pub help: String,
    /// What the option holds.
    #[serde(rename = "type")]
    pub kind: OptionKind,
    /// Whether a job needs it.
    #[serde(default)]
    pub required: bool,
    /// The value when it is left out.
    #[serde(default)]
    pub default: Option<Value>,
    /// Whether it may be repeated, which makes its value an array.
    #[serde(default)]
    pub multiple: bool,
    /// The values of a choice.
    #[serde(default)]
    pub choices: Vec<String>,
    /// Extensions of the files that travel with an input or an output, such as `xsd`.
    #[serde(default)]
    pub companions: Vec<String>,
    /// For a companion, the endings of the file names that do not have it, such as `geojson` for `xsd`.
    #[serde(default)]
    pub companion_exceptions: BTreeMap<String, Vec<String>>,
    /// For an input: whether the user may name a folder instead of a file.
    #[serde(default)]
    pub or_folder: bool,
    /// The least that a number may be.
    #[serde(default)]
    pub minimum: Option<f64>,
    /// The most that a number may be.
    #[serde(default)]
    pub maximum: Option<f64>,
    /// For a flag: the media type of what the job attaches when it is set.
    #[serde(default)]
    pub attaches: Option<String>,
    /// For an input: the usual endings of its files, as opposed to those of the files that are kept beside them.
    #[serde(default)]
    pub extensions: Vec<String>,
    /// For an input: the plugin that checks and describes it when it is chosen in a form.
    #[serde(default)]
    pub check: Option<String>,
    /// Options of that plugin, each with the option of this one that gives its value.
    #[serde(default)]
    pub check_options: BTreeMap<String, String>,
    /// The input whose fields this option names.
    #[serde(default)]
    pub field_of: Option<String>,
}

/// What an option holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OptionKind {
    /// Any string.
    #[default]
    Text,
    /// A whole number.
    Integer,
    /// Any finite number.
    Number,
    /// True if present.
    Flag,
    /// One of the option's `choices`.
    Choice,
    /// A file that the plugin reads.
    Input,
    /// A file that the plugin writes.
    Output,
    /// A folder whose files the plugin reads.
    InputFolder,
    /// A folder that the plugin writes files into.
    OutputFolder,
}

#[derive(Deserialize)]
struct Envelope {
    manifest: u64,
}

impl Manifest {
    /// Reads and checks the JSON document that a plugin's `manifest` function returns. Unknown fields are ignored.
    pub fn parse(json: &str) -> Result<Self> {
        let invalid = |why: String| Error::Incompatible(format!("the plugin's manifest is invalid: {why}"));
        if json.len() > MAX_MANIFEST_BYTES {
            return Err(invalid(format!("it has {} bytes, and the limit is {MAX_MANIFEST_BYTES}", json.len())));
        }
        let format = serde_json::from_str::<Envelope>(json).map_err(|error| invalid(error.to_string()))?.manifest;
        if format > FORMAT {
            let describe = |format| format!("manifest format {format}");
            return Err(Error::NeedsNewerHost { wanted: describe(format), offered: describe(FORMAT) });
        }
        let manifest: Self = serde_json::from_str(json).map_err(|error| invalid(error.to_string()))?;
        manifest.check().map_err(invalid)?;
        Ok(manifest)
    }

    fn check(&self) -> Result<(), String> {
        check_name("the plugin's name", &self.name)?;
        let mut seen = BTreeSet::new();
        for option in &self.options {
            check_name("the option name", &option.name)?;
            if !seen.insert(&option.name) {
                return Err(format!("two options are named `{}`", option.name));
            }
            option.check(&self.options).map_err(|why| format!("the option `{}` {why}", option.name))?;
        }
        for (import, default) in &self.imports {
            check_name("the import name", import)?;
            // A path here would let a plugin pick a file on the machine of whoever runs it.
            let (name, version) = default.split_once('@').unwrap_or((default, "1"));
            if !is_name(name) || version.parse::<u32>().is_err() {
                return Err(format!("the default for `{import}` must be NAME or NAME@VERSION, not {default:?}"));
            }
        }
        self.capabilities.iter().try_for_each(|capability| check_name("the capability", capability))
    }
}

impl OptionSpec {
    fn check(&self, all: &[Self]) -> Result<(), String> {
        use OptionKind::{Input, InputFolder, Output, OutputFolder};
        let is_file = matches!(self.kind, Input | Output | InputFolder | OutputFolder);
        if self.or_folder && self.kind != Input {
            return Err("has \"or_folder\", which only the type \"input\" takes".into());
        }
        if ["help", "json", "store"].contains(&self.name.as_str()) {
            return Err(format!("would hide the host's --{}: rename it", self.name));
        }
        if self.kind == OptionKind::Choice && self.choices.is_empty() {
            return Err("is a choice, so it needs \"choices\"".into());
        }
        if is_file && self.multiple {
            return Err("is a file, so it cannot be \"multiple\"".into());
        }
        if let Some(companion) = self.companions.iter().find(|companion| !is_extension(companion)) {
            return Err(format!("has the companion {companion:?}: write a plain extension, such as \"xsd\""));
        }
        if let Some(plugin) = self.check.as_ref().filter(|plugin| !is_name(plugin)) {
            return Err(format!("has the check {plugin:?}: write the name of a plugin"));
        }
        let mut referred_to = self.check_options.values().chain(&self.field_of);
        if let Some(name) = referred_to.find(|name| all.iter().all(|option| option.name != **name)) {
            return Err(format!("refers to `{name}`, which is not one of the plugin's options"));
        }
        if self.minimum.zip(self.maximum).is_some_and(|(minimum, maximum)| minimum > maximum) {
            return Err("has a minimum above its maximum".into());
        }
        match &self.default {
            Some(_) if is_file => Err("is a file, which only the user may name: remove its default".into()),
            Some(Value::Array(values)) if self.multiple && values.iter().all(|value| self.admits(value)) => Ok(()),
            Some(value) if self.multiple || !self.admits(value) => {
                Err(format!("has the default {value}, which is not a value that it takes"))
            }
            _ => Ok(()),
        }
    }

    /// Whether the option may name a folder to read.
    pub fn reads_folder(&self) -> bool {
        self.or_folder || self.kind == OptionKind::InputFolder
    }

    /// The extensions of the companions that a file of this name may have.
    pub fn companions_of(&self, file_name: &str) -> impl Iterator<Item = &str> {
        let file_name = file_name.to_ascii_lowercase();
        let has_ending = move |ending: &String| file_name.ends_with(&format!(".{}", ending.to_ascii_lowercase()));
        let applies = move |companion: &&String| {
            !self.companion_exceptions.get(*companion).is_some_and(|endings| endings.iter().any(&has_ending))
        };
        self.companions.iter().filter(applies).map(String::as_str)
    }

    /// Whether `value` is of the option's kind and within its bounds.
    pub fn admits(&self, value: &Value) -> bool {
        let range = self.minimum.unwrap_or(f64::MIN)..=self.maximum.unwrap_or(f64::MAX);
        let in_range = value.as_f64().is_some_and(|number| range.contains(&number));
        match self.kind {
            OptionKind::Text | OptionKind::Input | OptionKind::Output => value.is_string(),
            OptionKind::InputFolder | OptionKind::OutputFolder => value.is_string(),
            OptionKind::Integer => in_range && !value.is_f64(),
            OptionKind::Number => in_range,
            OptionKind::Flag => value.is_boolean(),
            OptionKind::Choice => self.choices.iter().any(|choice| value == choice),
        }
    }
}

fn check_name(what: &str, name: &str) -> Result<(), String> {
    if is_name(name) { Ok(()) } else { Err(format!("{what} {name:?} must be {NAME_RULE}")) }
}

fn is_name(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    name.len() <= MAX_NAME_BYTES && name.starts_with(|c: char| c.is_ascii_lowercase()) && name.split('-').all(is_word)
}

/// Whether `text` may be the extension of a companion, as `dbf` and `gpkg-wal` may.
pub fn is_extension(text: &str) -> bool {
    (1..=16).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_option(option: Value) -> Result<Manifest> {
        Manifest::parse(&json!({"manifest": 1, "name": "demo", "options": [option]}).to_string())
    }

    #[test]
    fn an_option_needs_only_a_name_and_a_type() {
        let manifest = with_option(json!({"name": "think-ms", "type": "integer", "added-later": true})).unwrap();
        let expected = OptionSpec { name: "think-ms".into(), kind: OptionKind::Integer, ..OptionSpec::default() };
        assert_eq!(manifest.options, [expected]);
    }

    #[test]
    fn a_companion_may_have_a_hyphen() {
        assert!(with_option(json!({"name": "a", "type": "input", "companions": ["gpkg-wal"]})).is_ok());
    }

    #[test]
    fn a_faulty_option_is_refused_with_its_fault() {
        for (option, fault) in [
            (json!({"name": "Think_ms", "type": "text"}), "lower-case"),
            (json!({"name": "help", "type": "flag"}), "--help"),
            (json!({"name": "a", "type": "colour"}), "expected one of"),
            (json!({"name": "a", "type": "choice"}), "needs \"choices\""),
            (json!({"name": "a", "type": "choice", "choices": ["x"], "default": "y"}), "the default \"y\""),
            (json!({"name": "a", "type": "integer", "default": 1.5}), "the default 1.5"),
            (json!({"name": "a", "type": "number", "default": 3, "maximum": 2}), "the default 3"),
            (json!({"name": "a", "type": "number", "minimum": 3, "maximum": 2}), "minimum above"),
            (json!({"name": "a", "type": "output", "companions": ["../x"]}), "plain extension"),
            (json!({"name": "a", "type": "input", "default": "notes.txt"}), "only the user"),
            (json!({"name": "a", "type": "input-folder", "default": "."}), "only the user"),
            (json!({"name": "a", "type": "output", "or_folder": true}), "only the type"),
            (json!({"name": "a", "type": "input", "check": "../b.wasm"}), "name of a plugin"),
            (json!({"name": "a", "type": "input", "check": "b", "check_options": {"c": "d"}}), "refers to `d`"),
            (json!({"name": "a", "type": "text", "field_of": "b"}), "refers to `b`"),
        ] {
            let message = with_option(option).unwrap_err().to_string();
            assert!(message.contains(fault), "{message}");
        }
    }

    #[test]
    fn a_default_component_cannot_be_a_path() {
        let parse = |to| Manifest::parse(&json!({"manifest": 1, "name": "a", "imports": {"part": to}}).to_string());
        assert!(parse("part-exact@2").is_ok());
        assert!(parse("../part.wasm").unwrap_err().to_string().contains("NAME@VERSION"));
    }

    #[test]
    fn a_later_format_needs_a_newer_host() {
        assert!(matches!(Manifest::parse(r#"{"manifest": 2}"#), Err(Error::NeedsNewerHost { .. })));
    }
}
