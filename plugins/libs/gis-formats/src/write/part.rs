//! What one task wrote, and the files that the parts are joined into.

use geometry::{GeometryRef, GeometryTypes};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use taskbag_clipper::Bounds;
use taskbag_sdk::{Blob, Bytes, Result};

use crate::model::extent::Extent;
use crate::model::value::Value;

/// Some features in a format's own encoding. It is small, and may travel in steps and results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Part {
    /// What it holds.
    pub totals: Totals,
    pub(crate) content: Content,
}

/// What some features add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// How many there are.
    pub features: u64,
    /// The box around them.
    pub extent: Extent,
    /// The types of their geometries.
    pub geometry_types: GeometryTypes,
}

impl Totals {
    /// The totals of all `parts`.
    pub fn of(parts: &[Part]) -> Self {
        let mut whole = Self::default();
        for Part { totals, .. } in parts {
            whole.features += totals.features;
            whole.extent.include(totals.extent.bounds());
            whole.geometry_types = whole.geometry_types.union(totals.geometry_types);
        }
        whole
    }

    #[inline]
    pub(crate) fn add(&mut self, row: &Row<'_>) {
        self.features += 1;
        if let Some(geometry_type) = row.geometry.geometry_type() {
            self.extent.include(row.bounds);
            self.geometry_types.insert(geometry_type, row.geometry.has_heights());
        }
    }
}

/// A feature on its way into a part.
pub(crate) struct Row<'a> {
    /// It may be empty. Formats that number their features ignore it.
    pub id: &'a str,
    pub geometry: GeometryRef<'a>,
    pub bounds: Bounds,
    /// One for each field.
    pub values: &'a [Value<'a>],
}

/// The side of a part that only its format understands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Content {
    pub blobs: Vec<Blob>,
    /// What the format needs to join the blobs, such as their sizes or the metadata of row groups.
    pub details: Details,
}

/// A small value of a type that only one format knows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Details(Bytes);

impl Details {
    pub(crate) fn new(value: &impl Serialize) -> Result<Self> {
        Ok(Self(postcard::to_stdvec(value)?.into()))
    }

    pub(crate) fn get<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(postcard::from_bytes(&self.0)?)
    }
}

/// A finished file and its companions.
#[derive(Clone, Debug)]
pub struct Written {
    /// The file.
    pub main: Blob,
    /// The files that belong beside it, each with its extension.
    pub companions: Vec<(&'static str, Blob)>,
    /// What the user should know about it.
    pub warnings: Vec<String>,
}

impl From<Blob> for Written {
    fn from(main: Blob) -> Self {
        Self { main, companions: Vec::new(), warnings: Vec::new() }
    }
}
