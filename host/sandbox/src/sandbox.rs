//! Turns components into programs, with caches in memory and on disk.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use taskbag_protocol::Digest;
use tokio::sync::OnceCell;
use wasmtime::Engine;

use crate::compiled::Compiled;
use crate::disk_cache::DiskCache;
use crate::error::off_thread;
use crate::inspect::Description;
use crate::program::InstancePool;
use crate::runtime::engine;
use crate::{CacheUsage, Error, Inspection, Network, Precompiled, Program, Result};

const PROGRAMS_IN_MEMORY: usize = 32;
/// Another release may compose or inspect differently, so it is part of every cache key.
const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// The target of precompiled code. Wasmtime checks whether it fits a machine when it loads it.
const PORTABLE: &str = "any processor";

/// How to set up a [`Sandbox`].
#[derive(Clone)]
pub struct Config {
    /// Where compiled code is kept between processes. Entries that another user could have written are ignored.
    pub cache_dir: Option<PathBuf>,
    /// What need not be compiled, even if the cache is empty.
    pub precompiled: Precompiled,
    /// How many tasks may be alive at once. Further ones wait.
    pub max_instances: u32,
    /// How plugins' HTTP requests leave this machine.
    pub network: Network,
}

/// The code that a task runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProgramKey {
    /// The plugin.
    pub plugin: Digest,
    /// The component that fills each of its imports, by the import's short name.
    pub with: BTreeMap<String, Digest>,
}

/// A pool of instances and a cache of programs. Clones share both.
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    max_instances: u32,
    network: Network,
    /// Made with the first program, since many commands run none.
    pool: OnceCell<Arc<InstancePool>>,
    precompiled: Precompiled,
    disk: DiskCache,
    /// The most recently used comes first.
    programs: Mutex<VecDeque<(ProgramKey, Arc<OnceCell<Program>>)>>,
}

impl Sandbox {
    /// The first program that is loaded reserves address space for the instances, but no memory.
    pub fn new(Config { cache_dir, precompiled, max_instances, network }: Config) -> Self {
        let (pool, programs) = Default::default();
        Self(Arc::new(Shared { max_instances, network, pool, precompiled, disk: DiskCache(cache_dir), programs }))
    }

    /// Checks that `wasm` is a component that this host can link, and reads its manifest if it is a plugin.
    pub async fn inspect(&self, wasm: impl Into<Bytes>) -> Result<Inspection> {
        self.describe(wasm.into()).await?.check()
    }

    /// Makes a program ready to run. `fetch` gives a component's bytes, and is called only if no cache has the program.
    ///
    /// Callers that ask for one program at the same time share the work.
    pub async fn load<F, E>(&self, key: &ProgramKey, fetch: impl Fn(Digest) -> F) -> Result<Program>
    where
        F: Future<Output = Result<Bytes, E>>,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        self.cell_for(key).get_or_try_init(|| self.link(key, None, fetch)).await.cloned()
    }

    /// Makes a program that stops when it calls `import`, to find out which tasks do. See [`Program::observe`].
    pub async fn load_without<F, E>(
        &self,
        key: &ProgramKey,
        import: &str,
        fetch: impl Fn(Digest) -> F,
    ) -> Result<Program>
    where
        F: Future<Output = Result<Bytes, E>>,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let mut key = key.clone();
        key.with.remove(import);
        self.link(&key, Some(import), fetch).await
    }

    /// Compiles and describes the components of `programs` for other machines. [`Precompiled::parse`] reads the result.
    pub async fn precompile<F, E>(&self, programs: &[ProgramKey], fetch: impl Fn(Digest) -> F) -> Result<Vec<u8>>
    where
        F: Future<Output = Result<Bytes, E>>,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let mut entries = BTreeMap::new();
        for key in programs {
            let (plugin, with) = fetch_components(key, &fetch).await?;
            for wasm in with.values().chain([&plugin]) {
                let json = serde_json::to_vec(&self.describe(wasm.clone()).await?).map_err(Error::host)?;
                entries.insert(description_key(wasm), json.into());
            }
            let engine = engine::for_precompiling().map_err(Error::host)?;
            let code = off_thread(move || Compiled::serialized(&engine, &plugin, &with)).await?;
            entries.insert(code_key(PORTABLE, key), code.into());
        }
        Precompiled::encode(&entries)
    }

    /// How requests leave this machine.
    pub fn network(&self) -> &Network {
        &self.0.network
    }

    /// The bytes of memory that the live tasks have grown to, all together.
    pub fn memory_in_use(&self) -> u64 {
        self.0.pool.get().map_or(0, |pool| pool.memory_in_use())
    }

    /// Counts the entries of the cache on disk that were not used for `age`.
    pub fn cache_usage(&self, age: Duration) -> io::Result<CacheUsage> {
        self.0.disk.sweep(age, false)
    }

    /// Removes the entries that [`cache_usage`](Self::cache_usage) counts. It is safe while workers run.
    pub fn prune_cache(&self, age: Duration) -> io::Result<CacheUsage> {
        self.0.disk.sweep(age, true)
    }

    async fn describe(&self, wasm: Bytes) -> Result<Description> {
        let key = description_key(&wasm);
        let known = self.0.precompiled.get(&key).map(Vec::from).or_else(|| self.0.disk.read(&key));
        if let Some(description) = known.and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(description);
        }
        let description = Description::of(wasm).await?;
        self.0.disk.write(&key, &serde_json::to_vec(&description).map_err(Error::host)?);
        Ok(description)
    }

    fn cell_for(&self, key: &ProgramKey) -> Arc<OnceCell<Program>> {
        let mut programs = self.0.programs.lock();
        let known = programs.iter().position(|(known, _)| known == key).and_then(|place| programs.remove(place));
        let (key, cell) = known.unwrap_or_else(|| (key.clone(), Arc::default()));
        programs.push_front((key, cell.clone()));
        programs.truncate(PROGRAMS_IN_MEMORY);
        cell
    }

    async fn link<F, E>(&self, key: &ProgramKey, left_out: Option<&str>, fetch: impl Fn(Digest) -> F) -> Result<Program>
    where
        F: Future<Output = Result<Bytes, E>>,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let new_pool = || async { InstancePool::new(self.0.max_instances, self.0.network.clone()).map(Arc::new) };
        let pool = self.0.pool.get_or_try_init(new_pool).await?;
        let (shared, engine, wanted) = (self.0.clone(), pool.engine.clone(), key.clone());
        let compiled = match off_thread(move || Ok(shared.read_compiled(&engine, &wanted))).await? {
            Some(compiled) => compiled,
            None => self.compile(pool.engine.clone(), key, left_out.map(String::from), fetch).await?,
        };
        Program::new(pool.clone(), &compiled, left_out)
    }

    async fn compile<F, E>(
        &self,
        engine: Engine,
        key: &ProgramKey,
        left_out: Option<String>,
        fetch: impl Fn(Digest) -> F,
    ) -> Result<Compiled>
    where
        F: Future<Output = Result<Bytes, E>>,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let (plugin, with) = fetch_components(key, fetch).await?;
        let (shared, disk_key) = (self.0.clone(), disk_key(&engine, key));
        off_thread(move || {
            let compiled = Compiled::new(&engine, &plugin, &with, left_out.as_deref())?;
            shared.disk.write(&disk_key, &compiled.serialize()?);
            Ok(compiled)
        })
        .await
    }
}

impl Shared {
    #[expect(unsafe_code, reason = "Wasmtime cannot validate machine code")]
    fn read_compiled(&self, engine: &Engine, key: &ProgramKey) -> Option<Compiled> {
        // SAFETY: `precompile` made these bytes, and they are as trusted as this program.
        let precompiled = self
            .precompiled
            .get(&code_key(PORTABLE, key))
            .and_then(|code| unsafe { Compiled::deserialize(engine, code) });
        precompiled.or_else(|| {
            let code = self.disk.read(&disk_key(engine, key))?;
            // SAFETY: `compile` wrote these bytes to a file that no other user can change, and their checksum holds.
            unsafe { Compiled::deserialize(engine, &code) }
        })
    }
}

fn description_key(wasm: &[u8]) -> String {
    format!("{RELEASE} description of {}", Digest::of(wasm))
}

/// `target` says which machines the code is for.
fn code_key(target: &str, key: &ProgramKey) -> String {
    let with: Vec<_> = key.with.iter().map(|(name, digest)| format!("{name:?}={digest}")).collect();
    format!("{RELEASE} code for {target} of {} with {}", key.plugin, with.join(" "))
}

fn disk_key(engine: &Engine, key: &ProgramKey) -> String {
    // Covers Wasmtime's version, its settings and the processor's features.
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    code_key(&format!("{:x}", settings.finish()), key)
}

/// Returns the plugin, and the component for each of its imports.
async fn fetch_components<F, E>(
    key: &ProgramKey,
    fetch: impl Fn(Digest) -> F,
) -> Result<(Bytes, BTreeMap<String, Bytes>)>
where
    F: Future<Output = Result<Bytes, E>>,
    E: Into<Box<dyn std::error::Error + Send + Sync>>,
{
    let plugin = verified(key.plugin, fetch(key.plugin).await)?;
    let mut with = BTreeMap::new();
    for (name, &digest) in &key.with {
        with.insert(name.clone(), verified(digest, fetch(digest).await)?);
    }
    Ok((plugin, with))
}

/// Checks the digest, since wrong bytes would otherwise be cached under it permanently.
fn verified(
    digest: Digest,
    fetched: Result<Bytes, impl Into<Box<dyn std::error::Error + Send + Sync>>>,
) -> Result<Bytes> {
    let wasm = fetched.map_err(|cause| Error::Fetch(cause.into()))?;
    if Digest::of(&wasm) != digest {
        return Err(Error::Fetch(format!("the stored copy of {digest} is damaged: push the plugin again").into()));
    }
    Ok(wasm)
}
