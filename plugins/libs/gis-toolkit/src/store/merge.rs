//! Merges the chunks of a file that is in no spatial order.
//!
//! Each of its chunks covers the whole layer, so every later task would make a request to every one.

use gis_input::Extent;
use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use super::catalog::Catalog;
use super::chunk::{Chunk, ChunkBuilder};
use super::corners::area;

/// How many chunks may cover the average place of a layer.
const MAX_OVERLAP: usize = 48;
/// A task holds the features that it merges.
const MAX_MERGED_BYTES: u64 = 16 << 20;

impl Catalog {
    /// Consecutive parts of the layer, each to be [`merged`](Self::merged) by a task. There are none if the layer is
    /// better left as it is.
    pub fn parts_to_merge(&self) -> Vec<Self> {
        let boxes = || self.0.iter().map(|stored| stored.chunk.extent).map(Extent::bounds).filter(|it| !it.is_empty());
        let overlap = boxes().map(area).sum::<f64>() / area(boxes().fold(Bounds::EMPTY, Bounds::union));
        let bytes: u64 = self.0.iter().map(|stored| stored.chunk.size()).sum();
        let count = self.0.len() as u64;
        let per_part = (2 * count / MAX_OVERLAP as u64).min(MAX_MERGED_BYTES * count / bytes.max(1));
        if overlap > MAX_OVERLAP as f64 && per_part > 1 {
            return self.0.chunks(per_part as usize).map(|part| Self(part.to_vec())).collect();
        }
        Vec::new()
    }

    /// Stores the same features in as few chunks as will hold them.
    pub fn merged(&self) -> Result<Self> {
        let fields = self.0.iter().flat_map(|stored| &stored.fields).max().map_or(0, |last| last + 1);
        let (mut merged, mut builder) = (Self::default(), ChunkBuilder::default());
        let mut add = |chunk: Chunk| merged.push(chunk, 0, (0..fields).collect());
        for stored in &self.0 {
            for record in Self(vec![stored.clone()]).all().fetch()? {
                let geometry = &record.geometry;
                builder.push(record.row, &record.id, geometry.view(), geometry.bounds(), &record.values);
                if builder.is_full() {
                    add(std::mem::take(&mut builder).finish()?);
                }
            }
        }
        add(builder.finish()?);
        Ok(merged)
    }

    /// Adds the next part of the same layer.
    pub fn append(&mut self, later: Self) {
        self.0.extend(later.0);
    }
}

#[cfg(test)]
mod tests {
    use gis_formats::{Value, Values};
    use taskbag_clipper::Shape;
    use taskbag_sdk::Rng;

    use super::*;

    /// 200 chunks of 300 triangles, each with its row as its one value.
    fn layer(mut place: impl FnMut(u32) -> [f64; 2]) -> Catalog {
        let mut catalog = Catalog::default();
        for rows_before in (0..60_000).step_by(300) {
            let mut builder = ChunkBuilder::default();
            for row in 0..300 {
                let ([x, y], mut values) = (place(rows_before + row), Values::default());
                let shape = Shape::from_ring([[x, y], [x + 1.0, y], [x, y + 1.0]]);
                values.push(0, Value::Integer((rows_before + row).into()));
                builder.push(row, "", shape.view().into(), shape.bounds(), &values);
            }
            catalog.push(builder.finish().unwrap(), rows_before, vec![2]);
        }
        catalog
    }

    #[test]
    fn a_layer_in_spatial_order_is_left_as_it_is() {
        assert!(layer(|row| [row / 300, row % 300].map(f64::from)).parts_to_merge().is_empty());
    }

    #[test]
    fn a_scattered_layer_gives_the_same_features_from_fewer_chunks() {
        let mut rng = Rng::with_seed(1);
        let scattered = layer(|_| [(); 2].map(|()| 1_000.0 * rng.f64()));
        let mut merged = Catalog::default();
        scattered.parts_to_merge().iter().for_each(|part| merged.append(part.merged().unwrap()));
        assert_eq!(merged.0.len(), 25);
        let [before, after] = [scattered, merged].map(|catalog| {
            let index = catalog.index(Bounds { min: [100.0, 600.0], max: [200.0, 700.0] }, |_| true).unwrap();
            let records = index.select((0..index.entries.len()).collect()).fetch().unwrap();
            assert!(records.iter().all(|record| record.values.iter().eq([(2, Value::Integer(record.row.into()))])));
            Vec::from_iter(records.into_iter().map(|record| (record.row, record.geometry.polygons)))
        });
        assert!(before.len() > 500 && before == after);
    }
}
