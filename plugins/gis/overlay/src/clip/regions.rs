//! Divides the ground among some features into regions that none of their edges or points lie in.
//!
//! All the points of a region relate alike to every feature, so a join of points need test only one of them.

use geometry::GeometryRef;
use taskbag_clipper::{Bounds, Point};

/// The cells along each side of the grid.
const SIDE: usize = 1024;
/// The cells along each side of a block, which lists the features whose boxes meet it.
const BLOCK_SIDE: usize = 8;
const BLOCKS_PER_ROW: usize = SIDE / BLOCK_SIDE;
/// The boxes of long edges may cover the grid many times over, and then leave little of it.
const MAX_MARKS: usize = 8 * SIDE * SIDE;
/// Marks a cell that the box of an edge or a point meets.
const NO_REGION: u32 = u32::MAX;

/// A grid whose other cells each have the number of a region.
pub struct Regions {
    bounds: Bounds,
    cells_per_unit: [f64; 2],
    cells: Vec<u32>,
    count: usize,
    blocks: Vec<Vec<Listed>>,
}

/// A feature's index, and the first and the last column and row of cells that its box meets.
#[derive(Clone, Copy)]
struct Listed {
    index: u32,
    corners: [[u16; 2]; 2],
}

impl Regions {
    /// Gives `None` if the grid would be of no use.
    pub fn among(geometries: &[GeometryRef<'_>]) -> Option<Self> {
        let bounds = geometries.iter().map(|each| each.bounds()).fold(Bounds::EMPTY, Bounds::union);
        let cells_per_unit = [0, 1].map(|axis| SIDE as f64 / (bounds.max[axis] - bounds.min[axis]));
        let blocks = vec![Vec::new(); BLOCKS_PER_ROW * BLOCKS_PER_ROW];
        let mut regions = Self { bounds, cells_per_unit, cells: vec![0; SIDE * SIDE], count: 0, blocks };
        let mut marks = 0;
        for (geometry, index) in geometries.iter().zip(0..) {
            marks += BLOCK_SIDE * regions.list(index, geometry.bounds());
            let points = geometry.points.iter().map(|&point| [point; 2]);
            let paths = geometry.lines.iter().chain(geometry.polygons.rings());
            let edges = paths.flat_map(|path| path.windows(2).map(|ends| [ends[0], ends[1]]));
            let closing_edges = geometry.polygons.rings().map(|ring| [ring[0], ring[ring.len() - 1]]);
            for ends in points.chain(edges).chain(closing_edges) {
                marks += regions.mark(ends);
                if marks > MAX_MARKS {
                    return None;
                }
            }
        }
        regions.number_cells();
        Some(regions)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of the region that holds `point`, if one does.
    pub fn of(&self, point: Point) -> Option<usize> {
        let [column, row] = self.cell(point);
        let number = self.cells[row * SIDE + column];
        (number != NO_REGION && self.bounds.contains(Bounds::at(point))).then_some(number as usize)
    }

    /// The indices, in rising order, of the features whose boxes may hold `point`.
    pub fn near(&self, point: Point) -> impl Iterator<Item = usize> {
        let [column, row] = self.cell(point);
        let holds = move |&&Listed { corners: [[left, bottom], [right, top]], .. }: &&Listed| {
            (left..=right).contains(&(column as u16)) && (bottom..=top).contains(&(row as u16))
        };
        let block = &self.blocks[row / BLOCK_SIDE * BLOCKS_PER_ROW + column / BLOCK_SIDE];
        block.iter().filter(holds).map(|listed| listed.index as usize)
    }

    /// Rounding keeps the order of coordinates, so every point of an edge is in a cell between those of its ends.
    fn cell(&self, point: Point) -> [usize; 2] {
        let index = |axis: usize| ((point[axis] - self.bounds.min[axis]) * self.cells_per_unit[axis]) as usize;
        [index(0).min(SIDE - 1), index(1).min(SIDE - 1)]
    }

    /// Lists a feature in the blocks that its box meets, and returns how many they are.
    fn list(&mut self, index: u32, bounds: Bounds) -> usize {
        let corners = [self.cell(bounds.min), self.cell(bounds.max)];
        let listed = Listed { index, corners: corners.map(|cell| cell.map(|at| at as u16)) };
        let [columns, rows] = [0, 1].map(|axis| corners[0][axis] / BLOCK_SIDE..corners[1][axis] / BLOCK_SIDE + 1);
        for row in rows.clone() {
            columns.clone().for_each(|column| self.blocks[row * BLOCKS_PER_ROW + column].push(listed));
        }
        rows.len() * columns.len()
    }

    /// Marks the cells in the box of an edge, and returns how many they are.
    fn mark(&mut self, ends: [Point; 2]) -> usize {
        let Bounds { min, max } = Bounds::of(&ends);
        let ([left, bottom], [right, top]) = (self.cell(min), self.cell(max));
        for row in bottom..=top {
            self.cells[row * SIDE + left..=row * SIDE + right].iter_mut().for_each(|cell| *cell = NO_REGION);
        }
        (right + 1 - left) * (top + 1 - bottom)
    }

    /// A cell joins the region to its left, or else the one below it, or else starts a new one.
    fn number_cells(&mut self) {
        for index in 0..self.cells.len() {
            if self.cells[index] == NO_REGION {
                continue;
            }
            let left = if index % SIDE > 0 { self.cells[index - 1] } else { NO_REGION };
            let below = if index >= SIDE { self.cells[index - SIDE] } else { NO_REGION };
            self.cells[index] = match (left, below) {
                (NO_REGION, NO_REGION) => {
                    self.count += 1;
                    self.count as u32 - 1
                }
                (NO_REGION, known) | (known, _) => known,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use geometry::{Geometry, Location, PreparedGeometry};
    use taskbag_clipper::Shape;
    use taskbag_sdk::Rng;

    use super::*;

    #[test]
    fn the_points_of_a_region_lie_alike_in_every_feature() {
        let square = |low: f64, high: f64| vec![[low, low], [high, low], [high, high], [low, high]];
        let mut others = Geometry { points: vec![[7.0, 7.0]], ..Geometry::default() };
        others.lines.push_line([[0.0, 6.0], [8.0, 6.0]]);
        let frame = Geometry::from(Shape::from_polygons([[square(0.0, 4.0), square(1.0, 2.0)]]));
        let geometries = [others, frame, Shape::from_ring([[3.0, 3.0], [5.0, 3.0], [3.0, 5.0]]).into()];
        let views = geometries.each_ref().map(Geometry::view);
        let (regions, prepared) = (Regions::among(&views).unwrap(), views.map(PreparedGeometry::new));

        let (mut rng, mut seen) = (Rng::with_seed(1), vec![None; regions.count()]);
        for _ in 0..5_000 {
            let point = [(); 2].map(|()| f64::from(rng.i8(-4..36)) / 4.0);
            let locations = prepared.each_ref().map(|each| each.locate(point));
            let near = Vec::from_iter(regions.near(point));
            assert!((0..3).all(|index| locations[index] == Location::Exterior || near.contains(&index)), "{point:?}");
            if let Some(region) = regions.of(point) {
                assert_eq!(*seen[region].get_or_insert(locations), locations, "{point:?}");
                assert!(locations[0] == Location::Exterior && !locations.contains(&Location::Boundary), "{point:?}");
            }
        }
        assert!(seen.iter().flatten().count() >= 4);
    }
}
