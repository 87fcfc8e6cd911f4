//! What has been added up for one zone.

use geometry::polygons;
use gis_toolkit::prelude::*;
use gis_toolkit::store::{decode_geometry, encode_geometry};
use taskbag_clipper::{Shape, ShapeRef};

use crate::meters::Meters;
use crate::parts::{Part, fraction, is_whole};

/// The indices of the fields to add up and to average.
pub struct Amounts {
    pub summed: Vec<usize>,
    pub averaged: Vec<usize>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Mean {
    weighted_sum: f64,
    weight: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Totals {
    pub count: i64,
    pub metres: f64,
    pub sums: Vec<f64>,
    /// Points, metres and square metres are no weights for one another, so each dimension has its own mean.
    means: Vec<[Mean; 3]>,
    /// The polygons are kept, because ground that several of them cover counts once.
    #[serde(skip)]
    pieces: Vec<Shape>,
}

impl Totals {
    pub fn new(amounts: &Amounts) -> Self {
        let (sums, means) = (vec![0.0; amounts.summed.len()], vec![[Mean::default(); 3]; amounts.averaged.len()]);
        Self { count: 0, metres: 0.0, sums, means, pieces: Vec::new() }
    }

    /// `numbers` are the feature's values to add up, and then those to average.
    pub fn add(&mut self, part: Part, dimension: Dimension, numbers: &[Option<f64>]) {
        let (summed, averaged) = numbers.split_at(self.sums.len());
        self.count += 1;
        for (sum, number) in self.sums.iter_mut().zip(summed) {
            *sum += number.unwrap_or(0.0) * part.share;
        }
        for (means, number) in self.means.iter_mut().zip(averaged) {
            if let Some(number) = number {
                means[dimension as usize].add(Mean { weighted_sum: number * part.size, weight: part.size });
            }
        }
        match dimension {
            Dimension::Point => {}
            Dimension::Line => self.metres += part.size,
            Dimension::Polygon => self.pieces.push(part.shape),
        }
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        encode_geometry(self.covered()?.view().into(), &mut bytes);
        Ok(postcard::to_extend(self, bytes)?)
    }

    pub fn add_encoded(&mut self, mut bytes: &[u8]) -> Result<()> {
        // A task's polygons may be scattered. Apart, they are united with their neighbours first.
        for polygon in decode_geometry(&mut bytes)?.polygons.view().polygons() {
            self.pieces.push(Shape::from_polygons([polygon.rings().map(|ring| ring.iter().copied())]));
        }
        let other: Self = postcard::from_bytes(bytes)?;
        self.count += other.count;
        self.metres += other.metres;
        self.sums.iter_mut().zip(other.sums).for_each(|(sum, added)| *sum += added);
        self.means
            .as_flattened_mut()
            .iter_mut()
            .zip(other.means.as_flattened())
            .for_each(|(mean, &added)| mean.add(added));
        Ok(())
    }

    /// The square metres of `zone` that are covered, and their fraction of it.
    pub fn area_and_share(&self, zone: ShapeRef<'_>, meters: &mut Meters) -> Result<[f64; 2]> {
        if self.pieces.is_empty() {
            return Ok([0.0; 2]);
        }
        let (covered, whole) = (self.covered()?, meters.square_metres(zone)?);
        if is_whole(&covered, zone.area()) {
            return Ok([whole, 1.0]);
        }
        let area = meters.square_metres(covered.view())?.min(whole);
        Ok([area, fraction(area, whole)])
    }

    /// Each mean over the features of the highest dimension that have a value.
    pub fn means(&self) -> impl Iterator<Item = Option<f64>> {
        let highest = |means: &[Mean; 3]| means.iter().copied().rfind(|mean| mean.weight > 0.0);
        self.means.iter().map(move |means| highest(means).map(|mean| mean.weighted_sum / mean.weight))
    }

    fn covered(&self) -> Result<Shape> {
        Ok(polygons::union(&Vec::from_iter(self.pieces.iter().map(Shape::view)))?)
    }
}

impl Mean {
    fn add(&mut self, other: Self) {
        self.weighted_sum += other.weighted_sum;
        self.weight += other.weight;
    }
}
