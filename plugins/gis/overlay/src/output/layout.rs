//! The result's columns, coordinate system and frame, which every part must agree on.

use gis_formats::{Extent, Field, FieldKind};
use gis_toolkit::input::{LayerStats, Layers, find_fields};
use gis_toolkit::output::Target;
use gis_toolkit::{Columns, LayerInfo};
use reproject::Reach;
use taskbag_sdk::prelude::*;

use super::meter::Meter;
use crate::options::{Operation, Overlay};
use crate::side::{Both, Side};

#[derive(Serialize, Deserialize)]
pub struct Layout {
    /// Its fields are the base's, the overlay's, and then `added`.
    pub target: Target,
    /// For each field of a layer, its column if it is kept.
    columns: Both<Vec<Option<usize>>>,
    pub added: Vec<Added>,
    /// The columns that the table of areas is grouped by.
    pub group_by: Vec<usize>,
    /// Holds the result, in the system that the overlay is computed in. It is empty if the base is streamed.
    pub frame: Extent,
    overlay_extent: Extent,
}

/// A column that neither layer has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Added {
    Id(Side),
    Area,
    Share(Side),
}

impl Added {
    fn all(options: &Overlay) -> Vec<Self> {
        let sides = options.op.sides().iter().copied();
        let ids = sides.clone().filter(|_| options.op != Operation::Clip).map(Self::Id);
        let shares = sides.filter(|_| options.add_shares).map(Self::Share);
        ids.chain(options.add_area.then_some(Self::Area)).chain(shares).collect()
    }

    fn add_to(self, columns: Columns) -> Columns {
        match self {
            Self::Id(side) => columns.add(format!("{side}_id"), FieldKind::Text),
            Self::Area => columns.add("area_m2", FieldKind::Real),
            Self::Share(side) => columns.add(format!("{side}_share"), FieldKind::Real),
        }
    }
}

impl Layout {
    pub fn new(options: &Overlay, layers: &Layers, fields: Both<Vec<Field>>, stats: &Both<LayerStats>) -> Result<Self> {
        let mut places = Both::try_from_fn(|side| Ok(vec![None; fields[side].len()]))?;
        let (mut columns, mut count) = (Columns::default(), 0);
        for &side in options.op.sides() {
            let chosen = match options.chosen_fields(side) {
                Some(lists) => find_fields(lists, &fields[side]).with_context(|| format!("--{side}-fields"))?,
                None => (0..fields[side].len()).collect(),
            };
            for &field in &chosen {
                places[side][field] = Some(count);
                count += 1;
            }
            let layer = LayerInfo {
                index: side as usize,
                name: side.to_string(),
                fields: fields[side].clone(),
                types: stats[side].types,
            };
            columns = columns.inherit_some(&layer, &chosen);
        }
        let added = Added::all(options);
        let columns = added.iter().fold(columns, |columns, added| added.add_to(columns));
        if options.measures_rows() || options.area_csv.is_some() || options.distance.is_some() {
            // An unknown system fails here, before any clipping.
            Meter::new(layers.crs())?;
        }
        let frame = frame(options.op, stats);
        let target = Target::new(&options.files(), layers, columns, layers.streamed().is_none().then_some(frame))?;
        let group_by = find_fields(options.area_by(), target.fields()).context("--area-by")?;
        Ok(Self { target, columns: places, added, group_by, frame, overlay_extent: stats.overlay.extent })
    }

    pub fn store(&self) -> Result<Blob> {
        Ok(Blob::new(postcard::to_stdvec(self)?))
    }

    pub fn load(blob: &Blob) -> Result<Self> {
        Ok(postcard::from_bytes(&blob.read()?)?)
    }

    pub fn column(&self, side: Side, field: usize) -> Option<usize> {
        self.columns[side][field]
    }

    /// What grows a base feature's box by `--distance`, if that is given.
    pub fn reach(&self, options: &Overlay) -> Result<Option<Reach>> {
        let Some((crs, metres)) = self.target.crs().zip(options.distance) else { return Ok(None) };
        Ok(Some(Reach::new(crs, metres, self.overlay_extent.bounds())?))
    }
}

fn frame(op: Operation, stats: &Both<LayerStats>) -> Extent {
    let (base, overlay) = (stats.base.extent.bounds(), stats.overlay.extent.bounds());
    Extent::from(match op {
        Operation::Intersection | Operation::Clip => base.intersection(overlay),
        Operation::Union | Operation::SymmetricDifference => base.union(overlay),
        Operation::Difference | Operation::Identity | Operation::Join => base,
    })
}
