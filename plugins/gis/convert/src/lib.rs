//! Copies a layer's features in order, with their geometry and values as they are.

use gis_toolkit::map::{self, MapTool, Mapper};
use gis_toolkit::prelude::*;

/// Writes a GIS layer in another format or coordinate system, or only some of its features.
#[derive(Options)]
pub struct Convert {
    /// The layer: GeoPackage, GeoParquet, FlatGeobuf, Shapefile, GML, GeoJSON, CSV, or a folder of tiles.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [("layer", "layer"), ("geometry", "geometry"), ("crs", "file-crs")])]
    file: InputFileOrFolder,
    /// The result, as .gpkg, .parquet, .fgb, .shp, .gml or .geojson, or as .csv for the table alone.
    #[option(companions = *OUTPUT_COMPANIONS, companion_exceptions = OUTPUT_EXCEPTIONS)]
    out: Output,
    /// Read this layer of a GeoPackage or a .zip, or this feature type of a GML file.
    layer: Option<String>,
    /// The result's coordinate system, such as EPSG:3857. By default it is the input's, and EPSG:4326 for GeoJSON.
    crs: Option<String>,
    /// Keep only the features that match this CQL2 text, such as "people > 500".
    r#where: Option<String>,

    /// The input's coordinate system, where its label is missing or wrong.
    file_crs: Option<String>,
    /// The order of the input's coordinates, where its label implies the wrong one.
    file_axes: Option<Axes>,
    /// The GML property that holds the geometry, where features have several.
    geometry: Option<String>,
    /// A datum grid (NTv2 or GeoTIFF) to reproject with, in place of the datum shift that would be chosen.
    datum_grid: Option<Input>,
}

impl Tool for Convert {
    fn files(&self) -> Files {
        let input = LayerInput::new("file", &self.file).with_layer(&self.layer).with_filter("--where", &self.r#where);
        let mut input = input.with_crs(&self.file_crs).with_axes(self.file_axes);
        input.read.geometry_property = self.geometry.clone();
        // There is nothing else that --crs could mean for a file that names no system.
        input.crs_if_unlabelled = self.crs.as_deref().map(Crs::parse);
        Files {
            out_crs: self.crs.clone(),
            out_crs_option: "--crs",
            datum_grid: self.datum_grid.clone(),
            ..Files::new(vec![input], &self.out)
        }
    }

    fn columns(&self, layers: &[LayerInfo]) -> Result<Columns> {
        Ok(Columns::default().inherit(&layers[0]))
    }
}

impl MapTool for Convert {
    fn mapper<'a>(&'a self, setup: &'a Setup) -> Result<Mapper<'a>> {
        Ok(Box::new(|record, rows| rows.write(record.geometry.view(), &setup.layers[0].values(&record.values))))
    }

    fn accepts_invalid(&self) -> bool {
        true
    }
}

impl Plugin for Convert {
    type Step = Step;

    fn start(&self, task: &Task<Step>) -> Result<()> {
        map::start(self, task)
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        map::run(self, step, task)
    }
}

export!(Convert);
