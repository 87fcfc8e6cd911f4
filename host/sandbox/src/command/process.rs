//! What the host keeps for a WASI preview 1 command: its open descriptors, its clock and its random numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::file_system::Opened;
use super::standard_output::StandardOutput;
use super::task::CommandTask;
use crate::clock::Clock;
use crate::runtime::console::Channel;

/// The usual limit of a Unix process.
const MAX_DESCRIPTORS: u32 = 1024;

pub(crate) struct Process {
    pub descriptors: BTreeMap<u32, Descriptor>,
    pub random: ChaCha8Rng,
    pub clock: Clock,
}

pub(crate) enum Descriptor {
    EmptyInput,
    Log(Channel),
    StandardOutput(Arc<StandardOutput>),
    File(OpenFile),
}

/// An open file or folder.
pub(crate) struct OpenFile {
    pub opened: Opened,
    pub position: u64,
    pub appends: bool,
    /// Whether it is one of the folders that the command starts with.
    pub is_root: bool,
}

impl OpenFile {
    pub fn new(opened: Opened) -> Self {
        Self { opened, position: 0, appends: false, is_root: false }
    }
}

impl Process {
    pub fn new(command: &CommandTask, seed: [u8; 32], clock: Clock) -> Self {
        let standard = [
            command.stdin.clone().map_or(Descriptor::EmptyInput, |input| Descriptor::File(OpenFile::new(input))),
            command.stdout.clone().map_or(Descriptor::Log(Channel::Stdout), Descriptor::StandardOutput),
            Descriptor::Log(Channel::Stderr),
        ];
        let roots =
            command.files.roots().map(|root| Descriptor::File(OpenFile { is_root: true, ..OpenFile::new(root) }));
        let descriptors = (0..).zip(standard.into_iter().chain(roots)).collect();
        Self { descriptors, random: ChaCha8Rng::from_seed(seed), clock }
    }

    pub fn descriptor(&mut self, number: u32) -> FsResult<&mut Descriptor> {
        self.descriptors.get_mut(&number).ok_or_else(|| ErrorCode::BadDescriptor.into())
    }

    /// Fails for a stream, as seeking in a pipe does.
    pub fn file(&mut self, number: u32) -> FsResult<&mut OpenFile> {
        match self.descriptor(number)? {
            Descriptor::File(file) => Ok(file),
            _ => Err(ErrorCode::InvalidSeek.into()),
        }
    }

    pub fn folder(&self, number: u32) -> FsResult<&Opened> {
        match self.descriptors.get(&number) {
            Some(Descriptor::File(file)) if file.opened.node.is_folder() => Ok(&file.opened),
            Some(_) => Err(ErrorCode::NotDirectory.into()),
            None => Err(ErrorCode::BadDescriptor.into()),
        }
    }

    /// The lowest number that is not in use.
    pub fn free_number(&self) -> FsResult<u32> {
        let free = (0..MAX_DESCRIPTORS).find(|number| !self.descriptors.contains_key(number));
        free.ok_or_else(|| ErrorCode::Quota.into())
    }
}
