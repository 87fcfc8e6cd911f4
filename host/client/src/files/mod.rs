//! Reading input files and writing output files on this machine.

mod download;
pub(crate) mod in_place;
pub(crate) mod input_folder;
pub(crate) mod local_paths;
pub(crate) mod output_folder;
pub(crate) mod overwrite;
pub(crate) mod staged_file;
pub(crate) mod upload;
