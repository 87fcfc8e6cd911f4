//! What the tasks of a pattern share once the layers have been read.

use gis_input::Extent;
use taskbag_sdk::prelude::*;

use super::tool::Setup;
use crate::output::Target;
use crate::store::Catalog;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub setup: Setup,
    pub target: Target,
    /// One for each layer. That of a streamed layer is empty.
    pub catalogs: Vec<Catalog>,
    /// The box around the stored layers.
    pub extent: Extent,
}

/// A handle on a [`Job`], which is small enough for every step.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredJob(Blob);

impl Job {
    pub fn store(&self) -> Result<StoredJob> {
        Ok(StoredJob(Blob::new(postcard::to_stdvec(self)?)))
    }
}

impl StoredJob {
    pub fn load(&self) -> Result<Job> {
        Ok(postcard::from_bytes(&self.0.read()?)?)
    }
}
