//! Replaces each feature by the area within a distance of it, on the ground.

mod outline;

use geometry::{GeometryType, GeometryTypes};
use gis_toolkit::map::{self, MapTool, Mapper};
use gis_toolkit::prelude::*;
use taskbag_clipper::Shape;

use crate::outline::Outliner;

/// A smaller distance would be lost in the rounding of coordinates.
const MIN_METRES: f64 = 0.001;

/// Draws the area within a distance of each feature.
#[derive(Options)]
pub struct Buffer {
    /// The layer of points, lines or polygons.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [("layer", "layer"), ("crs", "file-crs")])]
    file: InputFileOrFolder,
    /// The result, as .gpkg, .parquet, .fgb, .shp, .gml or .geojson, or as .csv for the table alone.
    #[option(companions = *OUTPUT_COMPANIONS, companion_exceptions = OUTPUT_EXCEPTIONS)]
    out: Output,
    /// Metres on the ground, whatever the layer's units. A negative distance shrinks polygons.
    #[option(minimum = -5e6, maximum = 5e6)]
    distance: f64,

    /// Read this layer of a GeoPackage or a .zip, or this feature type of a GML file.
    layer: Option<String>,
    /// Use only the features that match this CQL2 text, such as "people > 500".
    r#where: Option<String>,
    /// The coordinate system of --file, where its label is missing or wrong.
    file_crs: Option<String>,
}

impl Tool for Buffer {
    fn files(&self) -> Files {
        let input = LayerInput::new("file", &self.file).with_layer(&self.layer).with_crs(&self.file_crs);
        Files::new(vec![input.with_filter("--where", &self.r#where)], &self.out).needing_crs("--distance")
    }

    fn columns(&self, layers: &[LayerInfo]) -> Result<Columns> {
        Ok(Columns::default().inherit(&layers[0]))
    }

    fn geometry_types(&self, _: GeometryTypes) -> GeometryTypes {
        GeometryType::Polygon.into()
    }
}

impl MapTool for Buffer {
    fn mapper<'a>(&'a self, setup: &'a Setup) -> Result<Mapper<'a>> {
        let crs = setup.crs.as_ref().filter(|_| setup.writes_geometry);
        let mut outliner = crs.map(|crs| Outliner::new(crs, self.distance)).transpose()?;
        let mut outline = Shape::new();
        Ok(Box::new(move |record, rows| {
            if let Some(outliner) = &mut outliner {
                let buffered = outliner.buffer(record.geometry.view(), &mut outline);
                buffered.with_context(|| format!("cannot buffer feature number {}", record.row + 1))?;
                if outline.is_empty() {
                    rows.skip("its buffer is empty, so its row has no geometry");
                }
            }
            let geometry = GeometryRef { polygons: outline.view(), ..GeometryRef::default() };
            rows.write(geometry, &setup.layers[0].values(&record.values))
        }))
    }
}

impl Plugin for Buffer {
    type Step = Step;

    fn start(&self, task: &Task<Step>) -> Result<()> {
        let is_usable = self.distance == 0.0 || self.distance.abs() >= MIN_METRES;
        ensure!(is_usable, "--distance is in metres, and must be 0 or at least {MIN_METRES}");
        map::start(self, task)
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        map::run(self, step, task)
    }
}

export!(Buffer);
