//! Writes FlatGeobuf in parts, with its spatial index.
//!
//! The index needs neighbours to be stored together, so each part sorts its features. Its leaves hold offsets in the
//! whole file, so a second pass over them adds the size of the parts before.

use std::io::{Read, Write};

use flatgeobuf::GeometryType as FgbType;
use geometry::Geometry;
use serde::{Deserialize, Serialize};
use taskbag_clipper::Bounds;
use taskbag_sdk::{Blob, Context, Result, Writer, ensure};

use super::encode::{self, FeatureEncoder};
use super::features::{Buffers, MAGIC, as_feature};
use super::index::{self, NODE_BYTES, NODE_SIZE, Node};
use super::{properties, shapes};
use crate::error::ReadError;
use crate::model::extent::Extent;
use crate::model::field::Field;
use crate::model::schema::Schema;
use crate::write::boxes::hilbert_order;
use crate::write::names::NameRules;
use crate::write::part::{Content, Details, Part, Row, Totals, Written};
use crate::write::traits::{FormatWriter, PartEncoder};

/// Features are held and sorted in batches of about this size.
const BATCH_BYTES: usize = 16 << 20;
/// The blobs of a part. The last comes of the second pass, and holds the boxes of the leaves' parents.
const FEATURES: usize = 0;
const LEAVES: usize = 1;
const PARENTS: usize = 2;

pub struct FlatGeobufWriter {
    layer_name: String,
    /// Its fields have the names that they get in the file.
    schema: Schema,
}

#[derive(Serialize, Deserialize)]
enum Placement {
    Index {
        features_before: u64,
        bytes_before: u64,
    },
    /// The format needs heights on all features or none. Adding them changes the offsets, so there is no index.
    AddHeights,
}

impl FlatGeobufWriter {
    pub fn new(layer_name: &str, schema: &Schema) -> Result<Self> {
        ensure!(schema.fields.len() < u16::MAX.into(), "there are too many fields for FlatGeobuf; write .parquet");
        let names = NameRules::ANY.apply(&schema.fields);
        let fields = names.iter().zip(&schema.fields).map(|(name, field)| Field::new(name, field.kind)).collect();
        Ok(Self { layer_name: layer_name.to_owned(), schema: Schema { fields, ..schema.clone() } })
    }
}

impl FormatWriter for FlatGeobufWriter {
    fn field_names(&self) -> Vec<String> {
        self.schema.fields.iter().map(|field| field.name.clone()).collect()
    }

    fn encoder(&self) -> Result<Box<dyn PartEncoder + '_>> {
        Ok(Box::new(Encoder::default()))
    }

    fn plan(&self, parts: &[Part]) -> Result<Vec<Details>> {
        if mixes_heights(Totals::of(parts)) {
            return parts.iter().map(|_| Details::new(&Placement::AddHeights)).collect();
        }
        let (mut placements, mut features_before, mut bytes_before) = (Vec::new(), 0, 0);
        for part in parts {
            placements.push(Details::new(&Placement::Index { features_before, bytes_before })?);
            features_before += part.totals.features;
            bytes_before += part.content.details.get::<u64>()?;
        }
        Ok(placements)
    }

    fn place(&self, part: &Part, placement: &Details) -> Result<Content> {
        let features = &part.content.blobs[FEATURES];
        let Placement::Index { features_before, bytes_before } = placement.get()? else {
            let mut out = Writer::new();
            let buffers = Buffers::new(Box::new(features.open()?), 0..part.content.details.get()?);
            buffers.and_then(|buffers| add_heights(buffers, &mut out)).ok().context("a part cannot be read back")?;
            return Ok(Content { blobs: vec![out.finish()], ..Content::default() });
        };
        let (mut old_leaves, mut leaves) = (part.content.blobs[LEAVES].open()?, Writer::new());
        // The first and the last parent may be shared with other parts.
        let mut parents: Vec<(u64, Extent)> = Vec::new();
        let (mut old, mut new) = ([0; NODE_BYTES], Vec::new());
        for parent in (0..part.totals.features).map(|index| (features_before + index) / u64::from(NODE_SIZE)) {
            old_leaves.read_exact(&mut old)?;
            let Node { bounds, offset } = Node::from_bytes(&old);
            new.clear();
            Node { bounds, offset: bytes_before + offset }.write(&mut new);
            leaves.write_all(&new)?;
            match parents.last_mut() {
                Some((last, extent)) if *last == parent => extent.include(bounds),
                _ => parents.push((parent, bounds.into())),
            }
        }
        let blobs = vec![features.clone(), leaves.finish(), Blob::new(postcard::to_stdvec(&parents)?)];
        Ok(Content { blobs, ..Content::default() })
    }

    fn assemble(&self, parts: &[Part]) -> Result<Written> {
        let totals = Totals::of(parts);
        let has_index = !parts.is_empty() && !mixes_heights(totals);
        let header = encode::header(&self.layer_name, &self.schema, totals, if has_index { NODE_SIZE } else { 0 });
        let of_each_part = |blob: usize| parts.iter().map(move |part| part.content.blobs[blob].clone());
        let mut blobs = vec![Blob::new([MAGIC, &header].concat())];
        if has_index {
            let mut parents = vec![Bounds::EMPTY; totals.features.div_ceil(NODE_SIZE.into()).try_into()?];
            for blob in of_each_part(PARENTS) {
                for (parent, extent) in postcard::from_bytes::<Vec<(usize, Extent)>>(&blob.read()?)? {
                    parents[parent] = parents[parent].union(extent.bounds());
                }
            }
            blobs.push(Blob::new(index::upper_nodes(parents)));
            blobs.extend(of_each_part(LEAVES));
        }
        blobs.extend(of_each_part(FEATURES));
        let mixed =
            "only some features have heights, so the others got heights of 0, and the file has no spatial index";
        let warnings = Vec::from_iter(mixes_heights(totals).then(|| mixed.to_owned()));
        Ok(Written { warnings, ..Blob::concat(blobs)?.into() })
    }
}

fn mixes_heights(totals: Totals) -> bool {
    totals.geometry_types.has_heights() && totals.geometry_types.has_flat()
}

fn add_heights(mut buffers: Buffers<'_>, out: &mut Writer) -> Result<(), ReadError> {
    let (mut encoder, mut geometry) = (FeatureEncoder::default(), Geometry::default());
    while !buffers.rest.is_empty() {
        let feature = as_feature(buffers.take()?)?;
        geometry.clear();
        if let Some(stored) = feature.geometry() {
            shapes::read(stored, FgbType::Unknown, &mut geometry)?;
        }
        let properties = feature.properties().map_or(&[][..], |bytes| bytes.bytes());
        out.write_all(encoder.encode(geometry.view(), true, properties))?;
    }
    Ok(())
}

/// The first pass.
#[derive(Default)]
struct Encoder {
    features: Writer,
    leaves: Writer,
    encoder: FeatureEncoder,
    properties: Vec<u8>,
    /// The features of the batch end to end, where each starts, and their boxes.
    batch: Vec<u8>,
    starts: Vec<usize>,
    boxes: Vec<Bounds>,
}

impl PartEncoder for Encoder {
    fn write(&mut self, row: &Row<'_>) -> Result<()> {
        self.properties.clear();
        properties::write(&mut self.properties, row.values);
        self.starts.push(self.batch.len());
        self.boxes.push(row.bounds);
        self.batch.extend_from_slice(self.encoder.encode(row.geometry, row.geometry.has_heights(), &self.properties));
        if self.batch.len() >= BATCH_BYTES { self.end_batch() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> Result<Content> {
        self.end_batch()?;
        let details = Details::new(&self.features.written())?;
        Ok(Content { blobs: vec![self.features.finish(), self.leaves.finish()], details })
    }
}

impl Encoder {
    fn end_batch(&mut self) -> Result<()> {
        self.starts.push(self.batch.len());
        let mut leaves = Vec::new();
        for index in hilbert_order(&self.boxes) {
            Node { bounds: self.boxes[index], offset: self.features.written() }.write(&mut leaves);
            self.features.write_all(&self.batch[self.starts[index]..self.starts[index + 1]])?;
        }
        self.batch.clear();
        self.starts.clear();
        self.boxes.clear();
        Ok(self.leaves.write_all(&leaves)?)
    }
}
