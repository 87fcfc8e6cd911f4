//! Plugins and data sets: named things that many jobs share.

mod components;
mod data_sets;
mod name;
mod pins;
mod plugins;

pub use data_sets::{DataSet, unknown_data_set};
pub use name::{OwnedName, check_name};
pub use plugins::{History, Source, Version, unknown_plugin};
