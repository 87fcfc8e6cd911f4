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
use crate::program::InstancePool;
use crate::{CacheUsage, Error, Inspection, Network, Program, Result, inspect};

const PROGRAMS_IN_MEMORY: usize = 32;
/// Another release may compose or inspect differently, so it is part of every cache key.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// How to set up a [`Sandbox`].
#[derive(Clone)]
pub struct Config {
    /// Where compiled code is kept between processes. Entries that another user could have written are ignored.
    pub cache_dir: Option<PathBuf>,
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
    disk: DiskCache,
    /// The most recently used comes first.
    programs: Mutex<VecDeque<(ProgramKey, Arc<OnceCell<Program>>)>>,
}

impl Sandbox {
    /// The first program that is loaded reserves address space for the instances, but no memory.
    pub fn new(Config { cache_dir, max_instances, network }: Config) -> Self {
        let (pool, programs) = Default::default();
        Self(Arc::new(Shared { max_instances, network, pool, disk: DiskCache(cache_dir), programs }))
    }

    /// Checks that `wasm` is a component that this host can link, and reads its manifest if it is a plugin.
    pub async fn inspect(&self, wasm: impl Into<Bytes>) -> Result<Inspection> {
        let wasm = wasm.into();
        let key = format!("{RELEASE} inspection of {}", Digest::of(&wasm));
        if let Some(known) = self.0.disk.read(&key).and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(known);
        }
        let inspection = inspect::inspect(wasm).await?;
        self.0.disk.write(&key, &serde_json::to_vec(&inspection).map_err(Error::host)?);
        Ok(inspection)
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
        let (shared, engine, disk_key) = (self.0.clone(), pool.engine.clone(), disk_key(&pool.engine, key));
        let compiled = match off_thread(move || Ok(shared.read_compiled(&engine, &disk_key))).await? {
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
        let plugin = verified(key.plugin, fetch(key.plugin).await)?;
        let mut with = BTreeMap::new();
        for (name, &digest) in &key.with {
            with.insert(name.clone(), verified(digest, fetch(digest).await)?);
        }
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
    fn read_compiled(&self, engine: &Engine, disk_key: &str) -> Option<Compiled> {
        let code = self.disk.read(disk_key)?;
        // SAFETY: `compile` wrote these bytes to a file that no other user can change, and their checksum holds.
        unsafe { Compiled::deserialize(engine, &code) }
    }
}

fn disk_key(engine: &Engine, key: &ProgramKey) -> String {
    // Covers Wasmtime's version, its settings and the processor's features.
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let with: Vec<_> = key.with.iter().map(|(name, digest)| format!("{name:?}={digest}")).collect();
    format!("{RELEASE} code for {:x} of {} with {}", settings.finish(), key.plugin, with.join(" "))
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
