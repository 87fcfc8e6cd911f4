//! Sums up the features of a layer by the zones that they lie in.

mod meters;
mod parts;
mod tally;
mod totals;

use gis_toolkit::prelude::*;
use gis_toolkit::zones::{self, Finisher, Tally, ZoneTool};

use crate::meters::Meters;
use crate::tally::ZoneTally;
use crate::totals::{Amounts, Totals};

/// Counts, measures and adds up the features in each zone.
#[derive(Options)]
pub struct Summarize {
    /// The polygons, which each get a row.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [("layer", "zones-layer"), ("crs", "zones-crs")])]
    zones: InputFileOrFolder,
    /// The layer of points, lines or polygons to sum up.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [("layer", "layer"), ("crs", "file-crs")])]
    file: InputFileOrFolder,
    /// The result, as .gpkg, .parquet, .fgb, .shp, .gml or .geojson, or as .csv for the table alone.
    #[option(companions = *OUTPUT_COMPANIONS, companion_exceptions = OUTPUT_EXCEPTIONS)]
    out: Output,
    /// A field to add up, as FIELD_sum. A feature's value is shared out among zones by its length or area in each.
    #[option(field_of = "file")]
    sum: Vec<String>,
    /// A field to average, as FIELD_mean. A feature's value is weighted by its length or area in the zone.
    #[option(field_of = "file")]
    mean: Vec<String>,

    /// Read this layer of a GeoPackage or a .zip, or this feature type of a GML file.
    layer: Option<String>,
    /// Use only the features that match this CQL2 text, such as "people > 500".
    r#where: Option<String>,
    /// The coordinate system of --file, where its label is missing or wrong.
    file_crs: Option<String>,
    /// As --layer, for the zones.
    zones_layer: Option<String>,
    /// As --where, for the zones.
    zones_where: Option<String>,
    /// As --file-crs, for the zones.
    zones_crs: Option<String>,
    /// A datum grid (NTv2 or GeoTIFF) to reproject with, in place of the datum shift that would be chosen.
    datum_grid: Option<Input>,
}

impl Summarize {
    fn amounts(&self, layer: &LayerInfo) -> Result<Amounts> {
        Ok(Amounts {
            summed: layer.find_numbers(&self.sum).context("--sum")?,
            averaged: layer.find_numbers(&self.mean).context("--mean")?,
        })
    }
}

fn has(layer: &LayerInfo, dimension: Dimension) -> bool {
    layer.types.iter().any(|each| each.dimension().is_none_or(|own| own == dimension))
}

/// Whether the result has the columns for features of `dimension`. It has all of them if there are no features.
fn is_measured(layer: &LayerInfo, dimension: Dimension) -> bool {
    layer.types.is_empty() || has(layer, dimension)
}

impl Tool for Summarize {
    fn files(&self) -> Files {
        let zones = LayerInput::new("zones", &self.zones).with_layer(&self.zones_layer).with_crs(&self.zones_crs);
        let file = LayerInput::new("file", &self.file).with_layer(&self.layer).with_crs(&self.file_crs);
        let layers =
            vec![zones.with_filter("--zones-where", &self.zones_where), file.with_filter("--where", &self.r#where)];
        Files { datum_grid: self.datum_grid.clone(), measures_ground: true, ..Files::new(layers, &self.out) }
    }

    fn columns(&self, layers: &[LayerInfo]) -> Result<Columns> {
        let (zones, file) = (&layers[0], &layers[1]);
        let are_usable = zones.types.is_empty() || has(zones, Dimension::Polygon);
        ensure!(are_usable, "--zones: {} has no polygons. To make zones of its features, use `buffer`", zones.name);
        let mut columns = Columns::default().inherit(zones).add("count", FieldKind::Integer);
        if is_measured(file, Dimension::Line) {
            columns = columns.add("length_m", FieldKind::Real);
        }
        if is_measured(file, Dimension::Polygon) {
            columns = columns.add("area_m2", FieldKind::Real).add("share", FieldKind::Real);
        }
        let Amounts { summed, averaged } = self.amounts(file)?;
        for (indices, suffix) in [(summed, "sum"), (averaged, "mean")] {
            for index in indices {
                columns = columns.add(format!("{}_{suffix}", file.fields[index].name), FieldKind::Real);
            }
        }
        Ok(columns)
    }
}

impl ZoneTool for Summarize {
    fn tally<'a>(&'a self, setup: &'a Setup, zones: &'a [Record]) -> Result<Box<dyn Tally + 'a>> {
        Ok(Box::new(ZoneTally::new(setup, zones, self.amounts(&setup.layers[1])?)))
    }

    /// Points and lines can lie on a border, and are then shared among its zones.
    fn needs_neighbours(&self, setup: &Setup) -> bool {
        has(&setup.layers[1], Dimension::Point) || has(&setup.layers[1], Dimension::Line)
    }

    fn finisher<'a>(&'a self, setup: &'a Setup) -> Result<Finisher<'a>> {
        let file = &setup.layers[1];
        let (amounts, mut meters) = (self.amounts(file)?, Meters::new(setup));
        Ok(Box::new(move |zone, tallies, rows| {
            if zone.geometry.polygons.is_empty() && !zone.geometry.is_empty() {
                rows.skip("not a polygon");
                return Ok(());
            }
            let mut totals = Totals::new(&amounts);
            tallies.iter().try_for_each(|tally| totals.add_encoded(tally))?;
            let mut values = setup.layers[0].values(&zone.values);
            values.push(Value::Integer(totals.count));
            if is_measured(file, Dimension::Line) {
                values.push(Value::Real(totals.metres));
            }
            if is_measured(file, Dimension::Polygon) {
                values.extend(totals.area_and_share(zone.geometry.polygons.view(), &mut meters)?.map(Value::Real));
            }
            values.extend(totals.sums.iter().copied().map(Value::Real));
            values.extend(totals.means().map(|mean| mean.map_or(Value::Null, Value::Real)));
            rows.write(zone.geometry.view(), &values)
        }))
    }
}

impl Plugin for Summarize {
    type Step = Step;

    fn start(&self, task: &Task<Step>) -> Result<()> {
        zones::start(self, task)
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        zones::run(self, step, task)
    }
}

export!(Summarize);
