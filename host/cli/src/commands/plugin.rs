//! The `plugin` commands: creating, building, registering and removing plugins.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use serde_json::json;
use taskbag_client::{PluginRef, replace_file, usage_error};
use taskbag_worker::program_key;

use crate::context::Context;
use crate::project::{self, Language};

#[derive(clap::Subcommand)]
pub enum PluginCommand {
    /// Create a plugin project, with a test and a copy of the SDK
    New {
        dir: PathBuf,
        /// The language to write it in
        #[arg(long, default_value = "rust")]
        lang: Language,
        /// The kind of plugin
        #[arg(long, default_value = project::DEFAULT_TEMPLATE, value_parser = PossibleValuesParser::new(project::templates()))]
        template: String,
        /// The plugin's name [default: the folder's name]
        #[arg(long)]
        name: Option<String>,
    },
    /// Build a plugin's folder, and print the path of its component
    Build {
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Register a component as the next version of its name; a project folder is built first
    Push {
        #[arg(value_name = "FILE|DIR")]
        source: PathBuf,
        /// The name to register it under [default: the name in its manifest, or else that of its file]
        #[arg(long)]
        name: Option<String>,
        /// Replace a component of another kind, such as a plugin by one that only fills an import
        #[arg(long)]
        force: bool,
    },
    /// List the plugins in the store
    List,
    /// Point a name at the version that was in use before; running jobs keep theirs
    Rollback {
        /// With a version, do nothing unless that is the one to return to
        #[arg(value_name = "NAME[@VERSION]")]
        plugin: PluginRef,
    },
    /// Point a name at any of its versions; running jobs keep theirs
    Use {
        #[arg(value_name = "NAME@VERSION")]
        plugin: PluginRef,
    },
    /// Delete a name with all its versions; jobs that use them are not affected
    Rm { name: String },
    /// Compile bundled plugins for other machines, for a build with TASKBAG_PRECOMPILED
    #[command(hide = true)]
    Precompile {
        #[arg(value_name = "NAME", required = true)]
        plugins: Vec<PluginRef>,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

impl PluginCommand {
    pub async fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::New { dir, lang, template, name } => {
                let name = project::create(&dir, lang, &template, name.as_deref())?;
                let test = match lang {
                    Language::Rust => "cargo test",
                    Language::Python => "python3 -m unittest",
                };
                let next =
                    format!("In that folder, `{test}` tests it and `taskbag plugin push .` gives it to the pool.");
                let made = format!("Made the plugin {name} in {}.\n{next}", dir.display());
                context.show(&json!({ "name": name, "dir": dir.to_string_lossy() }), made)
            }
            Self::Build { dir } => {
                let wasm = project::build(&dir)?;
                context.show(&json!({ "wasm": wasm }), wasm.display())
            }
            Self::Push { source, name, force } => {
                let client = context.client().await?;
                let wasm = if source.is_dir() { project::build(&source)? } else { source };
                let pushed = client.push_file(&wasm, name.as_deref(), force).await?;
                context.show(&pushed, &pushed.plugin)
            }
            Self::List => {
                let plugins = context.client().await?.plugins().await?;
                context.list(&plugins, ["PLUGIN", "CURRENT", "VERSIONS", "DIGEST"], |plugin| {
                    let (current, versions) = (plugin.version.to_string(), plugin.versions.len().to_string());
                    [plugin.name.clone(), current, versions, format!("{:.12}", plugin.digest)]
                })
            }
            Self::Rollback { plugin } => {
                let PluginRef::Named { name, version } = plugin else {
                    usage_error!("give a plugin's name, not a file")
                };
                let rolled_back = context.client().await?.roll_back(&name, version).await?;
                context.show(&rolled_back, &rolled_back.plugin)
            }
            Self::Use { plugin } => {
                let PluginRef::Named { name, version: Some(version) } = plugin else {
                    usage_error!("write NAME@VERSION: `taskbag plugin list` shows the versions")
                };
                let chosen = context.client().await?.use_version(&name, version).await?;
                context.show(&chosen, &chosen.plugin)
            }
            Self::Rm { name } => {
                context.client().await?.remove_plugin(&name).await?;
                let removed = format_args!("The pushed versions of {name} are removed.");
                context.show(&json!({ "name": name, "removed": true }), removed)
            }
            Self::Precompile { plugins, out } => {
                let client = context.client_without_store()?;
                let mut programs = Vec::new();
                for plugin in &plugins {
                    let code = client.assemble(&client.resolve(plugin).await?, BTreeMap::new()).await?;
                    programs.push(program_key(&code));
                }
                replace_file(
                    &out,
                    &client.sandbox.precompile(&programs, |digest| client.pool.component(digest)).await?,
                )?;
                context.show(&json!({ "file": out.to_string_lossy() }), format_args!("Wrote {}", out.display()))
            }
        }
    }
}
