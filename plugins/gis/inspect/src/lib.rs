//! Says what is in a GIS file, by reading it exactly as the other GIS plugins do.

mod brief;

use std::collections::BTreeMap;

use crs::Crs;
use geometry::Dimension;
use gis_formats::{COMPANIONS, ReadOptions};
use gis_input::{Axes, Extent, Findings, Source, Span, SpanRead};
use taskbag_sdk::prelude::*;

/// About how many tasks read the file.
const SPANS: u64 = 64;
const EXTENSIONS: [&str; 15] = [
    "shp",
    "gpkg",
    "parquet",
    "geoparquet",
    "fgb",
    "gml",
    "xml",
    "geojson",
    "geojsonl",
    "geojsons",
    "json",
    "csv",
    "tsv",
    "zip",
    "gz",
];

/// Lists a GIS file's feature types, fields, coordinate system, extent and invalid geometry.
#[derive(Options)]
pub struct Inspect {
    /// GeoPackage, GeoParquet, FlatGeobuf, Shapefile, GML, GeoJSON, CSV, or a folder of tiles.
    #[option(companions = *COMPANIONS, extensions = EXTENSIONS, check = "inspect")]
    #[option(check_options = [("layer", "layer"), ("feature-type", "feature-type"), ("geometry", "geometry")])]
    file: InputFileOrFolder,
    /// Read this layer, where the file has several.
    layer: Option<String>,
    /// Read only features of this GML type.
    feature_type: Option<String>,
    /// The GML property that holds the geometry, where features have several.
    geometry: Option<String>,
    /// The order of the coordinates, where the file's label is wrong.
    axes: Option<Axes>,
    /// The coordinate system, such as EPSG:25832, where the file's label is missing or wrong.
    crs: Option<String>,
    /// Report only the format, the kinds of geometry, the coordinate system and the fields, from a sample.
    brief: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Step {
    Read(Source, Span),
    Report(Source),
}

#[derive(Default, Serialize, Deserialize)]
struct LayerStats {
    features: u32,
    types: BTreeMap<String, TypeCount>,
    /// How many features have each type of geometry.
    geometries: BTreeMap<String, u64>,
    vertices: u64,
    extent: Extent,
    invalid: Findings,
    skipped: Findings,
}

#[derive(Default, Serialize, Deserialize)]
struct TypeCount {
    features: u64,
    /// How many of them have any points, any lines and any polygons.
    points: u64,
    lines: u64,
    polygons: u64,
}

impl Plugin for Inspect {
    type Step = Step;

    fn start(&self, task: &Task<Step>) -> Result<()> {
        ensure!(self.layer.is_none() || self.feature_type.is_none(), "give only one of --layer and --feature-type");
        let options = ReadOptions {
            layer: self.layer.clone().or_else(|| self.feature_type.clone()),
            geometry_property: self.geometry.clone(),
            crs: self.crs.as_deref().map(Crs::parse),
            axis_order: self.axes.map(Into::into),
        };
        let mut source = Source::open(&self.file, options)?;
        if self.brief {
            return task.emit(brief::report(&source)?);
        }
        if source.axis_order_is_uncertain()
            && let [only] = source.placements()?[..]
        {
            source.set_axis_order(only.order);
        }
        for span in source.spans(source.size()? / SPANS)? {
            task.phase("read").spawn(Step::Read(source.clone(), span))?;
        }
        task.phase("report").join(Step::Report(source))
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        match step {
            Step::Read(source, span) => task.emit(read_span(&source, &span)?),
            Step::Report(source) => task.emit(report(&source, task)?),
        }
    }
}

fn read_span(source: &Source, span: &Span) -> Result<SpanRead<LayerStats>> {
    let (mut stats, mut geometries) = (LayerStats::default(), BTreeMap::new());
    let reading = source.read(span, |feature| {
        let (count, geometry) = (stats.types.entry(feature.feature_type.clone()).or_default(), feature.geometry.view());
        let has = |dimension| u64::from(geometry.part_count(dimension) > 0);
        count.features += 1;
        count.points += has(Dimension::Point);
        count.lines += has(Dimension::Line);
        count.polygons += has(Dimension::Polygon);
        match (&feature.skipped, geometry.geometry_type()) {
            (Some(reason), _) => stats.skipped.add(stats.features, &feature.id, reason),
            (None, None) => stats.skipped.add(stats.features, &feature.id, "no geometry"),
            (None, Some(geometry_type)) => *geometries.entry((geometry_type, geometry.has_heights())).or_default() += 1,
        }
        if let Err(flaw) = geometry::validate_geometry(geometry) {
            stats.invalid.add(stats.features, &feature.id, flaw);
        }
        stats.extent.include(geometry.bounds());
        stats.vertices += geometry.vertex_count() as u64;
        stats.features += 1;
        Ok(())
    })?;
    for ((geometry_type, has_heights), count) in geometries {
        stats.geometries.insert(format!("{}{}", geometry_type.name(), if has_heights { " Z" } else { "" }), count);
    }
    Ok(SpanRead { reading, kept: stats })
}

fn report(source: &Source, task: &Task<Step>) -> Result<Value> {
    let (contents, spans) = source.settle(task.results(), |span| read_span(source, span))?;
    contents.warnings.iter().for_each(warn);
    let mut whole = LayerStats::default();
    spans.into_iter().for_each(|later| whole.append(later));
    let is_order_known = !source.axis_order_is_uncertain();
    if !is_order_known {
        warn(format_args!("{} does not state its axis order, so its extent is in the file's own order", source.name()));
    }
    Ok(json!({
        "format": source.format().to_string(),
        "crs": source.crs().map(ToString::to_string),
        "axis_order_known": is_order_known,
        "extent": whole.extent,
        "features": whole.features,
        "vertices": whole.vertices,
        "types": whole.types,
        "geometries": whole.geometries,
        "fields": brief::describe_fields(&contents.fields),
        "invalid": whole.invalid,
        "skipped": whole.skipped,
    }))
}

impl LayerStats {
    fn append(&mut self, later: Self) {
        for (name, count) in later.types {
            let total = self.types.entry(name).or_default();
            total.features += count.features;
            total.points += count.points;
            total.lines += count.lines;
            total.polygons += count.polygons;
        }
        later.geometries.into_iter().for_each(|(name, count)| *self.geometries.entry(name).or_default() += count);
        self.extent.include(later.extent.bounds());
        self.invalid.append(later.invalid, self.features);
        self.skipped.append(later.skipped, self.features);
        self.vertices += later.vertices;
        self.features += later.features;
    }
}

export!(Inspect);
