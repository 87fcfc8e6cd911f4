use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use taskbag_protocol::Env;
use taskbag_storage::testing::Azurite;
use taskbag_storage::{Settings, Store};
use tempfile::TempDir;

use super::helpers::{block_on, until};
use super::process::Process;

/// A fresh store, and a user with an empty folder to work in.
///
/// Commands are given without `taskbag`, and split at spaces.
pub struct Pool {
    folder: TempDir,
    pub location: String,
    pub connection_string: Option<String>,
    /// If set, `location` is a server's URL.
    token: Option<String>,
}

/// A command that did not succeed.
#[derive(Debug)]
pub struct Refusal {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Pool {
    pub fn local() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            location: folder.path().join("store").display().to_string(),
            folder,
            connection_string: None,
            token: None,
        }
    }

    pub fn azure() -> Self {
        Self::azure_through(Azurite::shared().connection_string())
    }

    pub fn azure_through(connection_string: String) -> Self {
        let folder = TempDir::new().unwrap();
        Self { folder, location: Azurite::new_location(), connection_string: Some(connection_string), token: None }
    }

    /// A user who has only a server's URL and a token.
    pub fn through_server(url: &str, token: &str) -> Self {
        Self { location: url.into(), token: Some(token.into()), ..Self::local() }
    }

    /// A pool on a store that needs no variable, such as one in PostgreSQL.
    pub fn at(location: String) -> Self {
        Self { location, ..Self::local() }
    }

    /// Another user of the same store, on another machine.
    pub fn stranger(&self) -> Self {
        let (location, connection_string) = (self.location.clone(), self.connection_string.clone());
        Self { folder: TempDir::new().unwrap(), location, connection_string, token: None }
    }

    /// Puts `faulty.wasm` in the folder.
    pub fn with_faulty_plugin(self) -> Self {
        fs::copy(crate::guests::path("faulty"), self.path("faulty.wasm")).unwrap();
        self
    }

    /// Pushes `faulty@1`, which sums the wrong column of `--sales` and panics halfway, and `faulty@2`, which is right.
    pub fn push_wrong_and_right_sum(&self) {
        let mut wasm = fs::read(crate::guests::path("faulty")).unwrap();
        self.write("wrong.wasm", &wasm);
        let place = wasm.windows(20).position(|text| text == b"the column of prices").unwrap();
        wasm[place..place + 20].copy_from_slice(b"the column of counts");
        self.write("right.wasm", wasm);
        self.ok("plugin push wrong.wasm");
        self.ok("plugin push right.wasm");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Saves a bundled component as a file.
    pub fn save_bundled(&self, name: &str, file: &str) {
        self.write(file, taskbag_bundle::COMPONENTS.iter().find(|component| component.name == name).unwrap().bytes);
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_taskbag"));
        command.args(words.split_whitespace()).current_dir(self.folder.path());
        match &self.token {
            Some(token) => {
                command.env("TASKBAG_SERVER", &self.location).env("TASKBAG_TOKEN", token).env_remove("TASKBAG_STORE")
            }
            None => command.env("TASKBAG_STORE", &self.location).env_remove("TASKBAG_SERVER"),
        };
        command.env("XDG_DATA_HOME", self.path("data-home"));
        // All tests share one cache, so that each component is compiled once. `gc` would empty it.
        let is_gc = words.split_whitespace().any(|word| word == "gc");
        let cache_parent = if is_gc { self.folder.path() } else { Path::new(env!("CARGO_TARGET_TMPDIR")) };
        command.env("TASKBAG_CACHE", cache_parent.join("cache"));
        command.env_remove("TASKBAG_AZURE_AUTH").env_remove("AZURE_STORAGE_CONNECTION_STRING");
        command.envs(self.connection_string.iter().map(|text| ("AZURE_STORAGE_CONNECTION_STRING", text)));
        command
    }

    pub fn spawn(&self, words: &str) -> Process {
        Process::spawn(self.command(words))
    }

    /// Starts a worker, and waits until it is ready.
    pub fn worker(&self, options: &str) -> Process {
        let mut worker = self.spawn(&format!("worker {options}"));
        until("a worker is ready", || {
            assert!(worker.is_alive(), "the worker exited");
            worker.stderr().contains("ready").then_some(())
        });
        worker
    }

    /// Returns standard output, trimmed.
    #[track_caller]
    pub fn ok(&self, words: &str) -> String {
        self.spawn(words).finish().trim().to_owned()
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("--json {words}"))).unwrap()
    }

    #[track_caller]
    pub fn json_lines(&self, words: &str) -> Vec<Value> {
        self.ok(&format!("--json {words}")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn fails(&self, words: &str) -> Refusal {
        let mut process = self.spawn(words);
        let code = process.exit().code().expect("it was not killed");
        assert!(code == 1 || code == 2, "`{words}` exited with {code}:\n{}", process.stdout());
        Refusal { code, stdout: process.stdout(), stderr: process.stderr() }
    }

    /// Returns the status that a failing `run` or `wait` prints.
    #[track_caller]
    pub fn failed_job(&self, words: &str) -> Value {
        let refusal = self.fails(&format!("--json {words}"));
        assert_eq!(refusal.code, 1, "{}", refusal.stderr);
        serde_json::from_str(&refusal.stdout).unwrap()
    }

    pub fn status(&self, job: &str) -> Value {
        self.json(&format!("status {job}"))
    }

    pub fn until_status(&self, job: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        until(what, || {
            let status = self.status(job);
            assert!(holds(&status) || status["state"] == "running", "the job ended before {what}: {status}");
            holds(&status).then_some(status)
        })
    }

    /// Waits until workers report `count` tasks of the job as running.
    pub fn until_running(&self, job: &str, count: usize) {
        until("tasks are running", || {
            let workers = self.json_lines("workers");
            let running = workers.iter().flat_map(|worker| worker["running"].as_array().unwrap());
            (running.filter(|task| task["job"] == job).count() == count).then_some(())
        });
    }

    /// The pool as the libraries see it.
    pub fn inside(&self) -> taskbag_protocol::Pool {
        let settings = self.connection_string.as_ref().map(Settings::with_connection_string).unwrap_or_default();
        taskbag_protocol::Pool::new(block_on(Store::open_with(&self.location, &settings)).unwrap(), Env::system())
    }

    /// The names and sizes of the job's blobs.
    pub fn blobs_of(&self, job: &str) -> Vec<taskbag_storage::BlobInfo> {
        block_on(self.inside().store().blobs.list(&format!("jobs/{job}/"))).unwrap()
    }
}
