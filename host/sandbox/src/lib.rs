//! Runs plugins as WebAssembly components, within limits.
//!
//! A [`Sandbox`] inspects components and loads them as [`Program`]s, and a program runs each task in a fresh instance.
//! What a task's calls mean is up to [`taskbag_protocol::TaskRun`]: this crate only carries them across the boundary.

#![warn(missing_docs)]

mod backtrace;
mod capability;
mod clock;
mod command;
mod comparison;
mod compiled;
mod component;
mod diagnosis;
mod disk_cache;
mod error;
mod guest;
mod inspect;
mod link;
mod net;
mod precompiled;
mod program;
mod runtime;
mod sandbox;

pub use comparison::{Measure, Observed};
pub use component::compose::check_compatible;
pub use component::manifest::{Manifest, OptionKind, OptionSpec, is_extension};
pub use component::signature::MAX_COMPONENT_BYTES;
pub use disk_cache::CacheUsage;
pub use error::{Error, Result};
pub use inspect::Inspection;
pub use net::{InvalidNetRule, InvalidNetwork, NetRule, Network, PostError, PostTarget};
pub use precompiled::Precompiled;
pub use program::{Program, RunOptions};
pub use runtime::profile::Profile;
pub use runtime::secrets::Secrets;
pub use sandbox::{Config, ProgramKey, Sandbox};
pub use taskbag_protocol::command_options;
