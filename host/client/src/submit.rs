//! From what a user asks for to a running job.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};
use taskbag_bag::{Bag, FileKey, Grants, Input, Job, Lender, Limits, OutputFile, Spec, WorkerId, check_name};
use taskbag_sandbox::{NetRule, OptionKind, OptionSpec};

use crate::upload::{companions_beside, file_name, upload_file};
use crate::{Client, Destinations, PluginRef, Resolved, mistake, options};

const DATA_SCHEME: &str = "data:";

/// A job to be.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// By import.
    pub with: BTreeMap<String, PluginRef>,
    /// An input is a path or `data:NAME`, and an output is a path.
    pub options: Map<String, Value>,
    /// Whether inputs may be paths on this machine. A request from the network must leave it unset.
    pub reads_files: bool,
    pub limits: Limits,
    pub grants: Grants,
    pub group: Option<String>,
    pub priority: i32,
    pub seed: u64,
    pub keep: bool,
    pub is_open_bag: bool,
}

/// A job that has passed every check and whose inputs are stored. Only its submission is left.
pub struct Prepared {
    pub bag: Bag,
    pub spec: Spec,
    pub code: taskbag_bag::Code,
    /// The paths that the output options gave.
    pub destinations: Destinations,
    meter: taskbag_storage::Meter,
}

impl Request {
    pub const REQUESTS_PER_SECOND: f64 = 10.0;

    fn check(&self) -> Result<()> {
        let names = self.group.iter().map(|name| ("a group", name));
        for (what, name) in names.chain(self.grants.secrets.iter().map(|name| ("a secret", name))) {
            check_name(what, name).map_err(|why| crate::Mistake(why.to_string()))?;
        }
        if let Some(why) = self.grants.hosts.iter().find_map(|rule| rule.parse::<NetRule>().err()) {
            mistake!("{why}");
        }
        if self.grants.requests_per_second.is_some_and(|rate| !(1e-3..=1e6).contains(&rate)) {
            mistake!("the rate for each site must be from 0.001 to 1,000,000 requests a second, or 0 for no limit");
        }
        if !(1..=1000).contains(&self.limits.attempts) || self.limits.timeout.is_zero() {
            mistake!("a task needs from 1 to 1,000 attempts, and a timeout above zero");
        }
        if !(1 << 20..=64 << 30).contains(&self.limits.memory_bytes) {
            mistake!("a task's memory must be from 1 MiB to 64 GiB: give a unit, as in 512MiB");
        }
        Ok(())
    }
}

impl Client {
    pub async fn submit(&self, plugin: &Resolved, request: Request) -> Result<Job> {
        self.prepare(plugin, request).await?.submit().await
    }

    pub async fn prepare(&self, plugin: &Resolved, request: Request) -> Result<Prepared> {
        self.prepare_with(plugin, request, None).await
    }

    /// Gives a scratch client too, in whose pool the job is. Its input files are read in place.
    pub(crate) async fn prepare_sample(&self, plugin: &Resolved, request: Request) -> Result<(Self, Prepared)> {
        let (pool, lender) = self.pool.scratch_with_lender();
        let scratch = Self { pool, ..self.clone() };
        let prepared = scratch.prepare_with(plugin, request, Some(&lender)).await?;
        Ok((scratch, prepared))
    }

    async fn prepare_with(&self, plugin: &Resolved, request: Request, lender: Option<&Lender>) -> Result<Prepared> {
        request.check()?;
        let manifest = plugin.manifest()?;
        let mut options = options::complete(manifest, &request.options)?;
        let mut chosen = BTreeMap::new();
        for (import, component) in &request.with {
            chosen.insert(import.clone(), self.resolve(component).await?);
        }
        let code = self.assemble(plugin, chosen).await?;
        let (pool, meter) = self.pool.metered();
        let (bag, mut files) = (pool.new_bag(), Files::default());
        for option in &manifest.options {
            if let (OptionKind::Input | OptionKind::Output, Some(Value::String(given))) =
                (option.kind, options.get_mut(&option.name))
            {
                *given = self.plan_file(option, given, request.reads_files, &mut files).await?;
            }
        }
        if let Some(key) = files.destinations.paths.keys().next().filter(|_| request.is_open_bag) {
            mistake!("an open bag gives rows and no files, so it cannot take {key}");
        }
        if request.reads_files {
            files.destinations.check()?;
        }
        let uploaded = files.upload(&bag, lender).await;
        if uploaded.is_err() {
            bag.tidy_up_and_unlist().await.ok();
        }
        uploaded?;
        let Request { limits, grants, group, priority, seed, keep, is_open_bag, .. } = request;
        let (options, Files { inputs, outputs, destinations, .. }) = (Value::Object(options).to_string(), files);
        let spec = Spec { options, inputs, outputs, limits, grants, group, priority, seed, keep, is_open_bag };
        Ok(Prepared { bag, spec, code, destinations, meter })
    }

    /// Gives the name that the plugin sees, which tells nothing of this machine.
    async fn plan_file(
        &self,
        option: &OptionSpec,
        given: &str,
        reads_files: bool,
        files: &mut Files,
    ) -> Result<String> {
        let (path, key) = (Path::new(given), |companion| FileKey::new(&option.name, companion));
        if option.kind == OptionKind::Output {
            let companions = option.companions.iter().map(|ending| (key(Some(ending)), path.with_extension(ending)));
            for (key, path) in [(key(None), path.to_owned())].into_iter().chain(companions) {
                files.outputs.push(OutputFile { key: key.clone(), name: file_name(&path)? });
                files.destinations.paths.insert(key, std::path::absolute(path)?);
            }
        } else if let Some(name) = given.strip_prefix(DATA_SCHEME) {
            let data = self.pool.data_set(name).await?;
            let companions = data.companions.iter().map(|(ending, content)| (key(Some(ending)), content));
            for (key, content) in companions.chain([(key(None), &data.content)]) {
                files.inputs.push(Input { key, folder: data.folder.clone(), content: content.clone() });
            }
            return Ok(data.file_name);
        } else if reads_files {
            let unreadable = || format!("cannot read {given}, given as --{}", option.name);
            anyhow::ensure!(
                !std::fs::metadata(path).with_context(unreadable)?.is_dir(),
                "{}: it is a folder",
                unreadable()
            );
            files.to_upload.push((key(None), path.to_owned()));
            let is_listed = |ending: &str| option.companions.iter().any(|listed| listed.eq_ignore_ascii_case(ending));
            for (ending, path) in companions_beside(path, is_listed) {
                files.to_upload.push((FileKey::new(&option.name, Some(&ending)), path));
            }
        } else {
            mistake!("--{} must name a stored data set, as {DATA_SCHEME}NAME", option.name);
        }
        file_name(path)
    }
}

#[derive(Default)]
struct Files {
    to_upload: Vec<(FileKey, PathBuf)>,
    inputs: Vec<Input>,
    outputs: Vec<OutputFile>,
    destinations: Destinations,
}

impl Files {
    async fn upload(&mut self, bag: &Bag, lender: Option<&Lender>) -> Result<()> {
        for (key, path) in self.to_upload.drain(..) {
            let content = match lender.filter(|_| path.is_file()) {
                Some(lender) => File::open(&path)
                    .and_then(|file| lender.lend(bag.folder(), file))
                    .with_context(|| format!("cannot read {}", path.display()))?,
                None => upload_file(bag.folder(), &path).await?,
            };
            self.inputs.push(Input { key, folder: bag.folder().path().into(), content });
        }
        Ok(())
    }
}

impl Prepared {
    pub async fn submit(self) -> Result<Job> {
        let job = self.bag.submit(self.spec, self.code).await?;
        // The job is accepted, so a gap in its accounts is no reason to report failure.
        self.bag.record_usage(WorkerId(self.bag.pool().env().random()), self.meter.usage()).await.ok();
        Ok(job)
    }
}
