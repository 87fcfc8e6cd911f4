//! What the tests of this folder share.

use std::fs;

use serde_json::Value;

use crate::folders::support::TOOL;
use crate::support::Pool;

/// Copies `--source` to `--last`.
pub const COPY: &str = "copier.wasm --source";

impl Pool {
    /// Puts `copier.wasm`, and the WASI command `tool.wasm`, in the folder.
    pub fn with_copier_and_tool(self) -> Self {
        fs::copy(crate::guests::path("copier"), self.path("copier.wasm")).unwrap();
        fs::copy(&*TOOL, self.path("tool.wasm")).unwrap();
        self
    }
}

/// How many of a job's tasks, or a step's, had to run.
pub fn tasks_run(status: &Value) -> u64 {
    status["tasks"]["done"].as_u64().unwrap() - status["reused"].as_u64().unwrap()
}
