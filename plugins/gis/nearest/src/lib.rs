//! Gives each base feature the fields of the overlay feature that is nearest on the ground.

use gis_toolkit::nearest::{self as pattern, NearestTool};
use gis_toolkit::prelude::*;
use reproject::{Ground, GroundGeometry, NearestIndex};

/// Finds the nearest feature of another layer for each feature, and the distance to it.
#[derive(Options)]
pub struct Nearest {
    /// The layer whose features each get a row.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [("layer", "base-layer"), ("crs", "base-crs")])]
    base: InputFileOrFolder,
    /// The layer to search.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [("layer", "overlay-layer"), ("crs", "overlay-crs")])]
    overlay: InputFileOrFolder,
    /// The result, as .gpkg, .parquet, .fgb, .shp, .gml or .geojson, or as .csv for the table alone.
    #[option(companions = *OUTPUT_COMPANIONS, companion_exceptions = OUTPUT_EXCEPTIONS)]
    out: Output,
    /// Look no further than this many metres on the ground.
    #[option(minimum = 0.0)]
    max_distance: Option<f64>,

    /// Read this layer of the base's GeoPackage or .zip, or this feature type of its GML.
    base_layer: Option<String>,
    /// As --base-layer, for the overlay.
    overlay_layer: Option<String>,
    /// Use only the base features that match this CQL2 text, such as "people > 500".
    base_where: Option<String>,
    /// As --base-where, for the overlay.
    overlay_where: Option<String>,
    /// The base's coordinate system, where its label is missing or wrong.
    base_crs: Option<String>,
    /// As --base-crs, for the overlay.
    overlay_crs: Option<String>,
    /// A datum grid (NTv2 or GeoTIFF) to reproject with, in place of the datum shift that would be chosen.
    datum_grid: Option<Input>,
}

impl Tool for Nearest {
    fn files(&self) -> Files {
        let base = LayerInput::new("base", &self.base).with_layer(&self.base_layer).with_crs(&self.base_crs);
        let overlay = LayerInput::new("overlay", &self.overlay).with_layer(&self.overlay_layer);
        let layers = vec![
            base.with_filter("--base-where", &self.base_where),
            overlay.with_crs(&self.overlay_crs).with_filter("--overlay-where", &self.overlay_where),
        ];
        Files { datum_grid: self.datum_grid.clone(), ..Files::new(layers, &self.out) }.needing_crs("nearest")
    }

    fn columns(&self, layers: &[LayerInfo]) -> Result<Columns> {
        Ok(Columns::default().inherit(&layers[0]).inherit(&layers[1]).add("distance_m", FieldKind::Real))
    }
}

impl NearestTool for Nearest {
    fn max_metres(&self) -> Option<f64> {
        self.max_distance
    }

    fn search(
        &self,
        setup: &Setup,
        subjects: &[&Record],
        others: &[Record],
        best: &mut [pattern::Nearest],
    ) -> Result<()> {
        let ground = Ground::new(setup.crs()?)?;
        let index = NearestIndex::new(&ground, others.iter().map(|other| (other.row, other.geometry.view())).collect());
        let index = index.with_context(|| setup.layers[1].name.clone())?;
        for (subject, best) in subjects.iter().zip(best) {
            let found = index.find(&GroundGeometry::new(subject.geometry.view()), best.metres);
            if let Some((row, metres)) = found.with_context(|| setup.layers[0].name.clone())? {
                best.offer(metres, row);
            }
        }
        Ok(())
    }

    fn write(&self, setup: &Setup, base: &mut Record, nearest: Option<(f64, &Values)>, rows: &mut Rows) -> Result<()> {
        let no_values = Values::default();
        let mut values = setup.layers[0].values(&base.values);
        values.extend(setup.layers[1].values(nearest.map_or(&no_values, |(_, values)| values)));
        values.push(nearest.map_or(Value::Null, |(metres, _)| Value::Real(metres)));
        rows.write(base.geometry.view(), &values)
    }
}

impl Plugin for Nearest {
    type Step = Step;

    fn start(&self, task: &Task<Step>) -> Result<()> {
        pattern::start(self, task)
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        pattern::run(self, step, task)
    }
}

export!(Nearest);
