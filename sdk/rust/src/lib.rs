//! Write Taskbag plugins in Rust.
//!
//! A plugin is a struct of [`Options`], a serde type for its steps, and the functions of [`Plugin`]. Built for
//! `wasm32-wasip2` it runs on a pool, and built natively it runs against the in-memory host in [`testing`].
//!
//! ```
//! use taskbag_sdk::prelude::*;
//!
//! /// Adds up square numbers.
//! #[derive(Options)]
//! struct Squares {
//!     /// The last number to square.
//!     #[option(default = 10)]
//!     up_to: u64,
//! }
//!
//! #[derive(Serialize, Deserialize)]
//! enum Step {
//!     Square(u64),
//!     Sum,
//! }
//!
//! impl Plugin for Squares {
//!     type Step = Step;
//!
//!     fn start(&self, task: &Task<Step>) -> Result<()> {
//!         for number in 1..=self.up_to {
//!             task.spawn(Step::Square(number))?;
//!         }
//!         task.join(Step::Sum)
//!     }
//!
//!     fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
//!         match step {
//!             Step::Square(number) => task.emit(number * number),
//!             Step::Sum => task.emit(task.results::<u64>().sum::<Result<u64>>()?),
//!         }
//!     }
//! }
//!
//! export!(Squares);
//!
//! let outcome = taskbag_sdk::testing::Job::<Squares>::new().option("up-to", 3).run()?;
//! assert_eq!(outcome.result, 14);
//! # anyhow::Ok(())
//! ```

#![warn(missing_docs)]

mod blob;
mod codec;
mod data;
mod error;
mod files;
mod folders;
mod host;
#[cfg(feature = "http")]
pub mod http;
pub mod map_reduce;
mod measures;
pub mod options;
mod plugin;
mod ranges;
pub mod ranks;
mod report;
mod step_name;
mod task;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use fastrand::Rng;
pub use serde_json::{Value, json};
pub use taskbag_sdk_derive::{Choice, Options};

pub use blob::{Blob, Reader, Writer};
pub use data::bytes::Bytes;
pub use data::item::Item;
pub use data::text::Split;
pub use error::retryable;
pub use files::{Input, Output, attach};
pub use folders::{InputFileOrFolder, InputFolder, OutputFolder};
pub use map_reduce::{Mapper, Partition};
pub use measures::Tolerance;
pub use options::{Choice, Options};
pub use plugin::Plugin;
pub use ranks::Communicator;
pub use ranks::supertile::Supertile;
pub use report::{log, progress, secret, warn};
pub use task::{Results, Spawner, Task};

/// What most plugins need. The serde derives also need `serde` among the plugin's own dependencies.
pub mod prelude {
    pub use serde::{Deserialize, Serialize};

    pub use crate::{Blob, Bytes, Choice, Input, Item, Options, Output, Plugin, Rng, Task, Value, Writer};
    pub use crate::{Communicator, Mapper, Partition, Split, Tolerance};
    pub use crate::{Context, Result, bail, ensure, export, json, log, progress, retryable, warn};
    pub use crate::{InputFileOrFolder, InputFolder, OutputFolder};
}

/// What [`export!`] expands to. It is no part of the interface.
#[doc(hidden)]
pub mod __private {
    #[cfg(target_family = "wasm")]
    pub use crate::host::{bindings, measures, plugin::Failure, plugin::Guest};
    pub use crate::measures::{finish as finish_measures, start as start_measures};
    pub use crate::plugin::{manifest, run};
}
