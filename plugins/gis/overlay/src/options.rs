//! What the user can ask for.

use gis_input::Axes;
use gis_toolkit::{FarGround, Files, LayerInput};
use gis_toolkit::{INPUT_COMPANIONS, INPUT_EXCEPTIONS, OUTPUT_COMPANIONS, OUTPUT_EXCEPTIONS};
use taskbag_sdk::prelude::*;

use crate::predicate::Predicate;
use crate::side::Side;

/// Overlays two layers of points, lines or polygons, and gives each piece the attributes of the features that it came
/// from.
#[derive(Options)]
pub struct Overlay {
    /// The first layer: GeoPackage, GeoParquet, FlatGeobuf, Shapefile, GML, GeoJSON, CSV, or a folder of tiles.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [
        ("layer", "base-layer"), ("feature-type", "base-type"), ("geometry", "base-geometry"), ("crs", "base-crs")
    ])]
    base: InputFileOrFolder,
    /// The second layer. It is reprojected to the base's coordinate system.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [
        ("layer", "overlay-layer"), ("feature-type", "overlay-type"), ("geometry", "overlay-geometry"), ("crs", "overlay-crs")
    ])]
    overlay: InputFileOrFolder,
    /// The result, as .gml, .gpkg, .parquet, .fgb, .shp or .geojson, or as .csv for the table alone.
    #[option(companions = *OUTPUT_COMPANIONS, companion_exceptions = OUTPUT_EXCEPTIONS)]
    out: Output,
    /// Which pieces to keep. `join` keeps whole base features, one for each pair, and `clip` what is inside the
    /// overlay of each base feature.
    #[option(default = Operation::Intersection)]
    pub(crate) op: Operation,
    /// For `--op join`: how a base feature must relate to an overlay feature. It is `intersects` if left out.
    pub(crate) predicate: Option<Predicate>,
    /// For `--predicate dwithin`: how far apart the two may be, in metres on the ground.
    #[option(minimum = 0.0, maximum = 20_000_000.0)]
    pub(crate) distance: Option<f64>,

    /// Keep only the base features that match this CQL2 text, such as "people > 500".
    base_where: Option<String>,
    /// Keep only the overlay features that match this CQL2 text.
    overlay_where: Option<String>,
    /// Read this layer of the base, where its file has several.
    base_layer: Option<String>,
    /// Read this layer of the overlay, where its file has several.
    overlay_layer: Option<String>,
    /// Read only base features of this GML type.
    base_type: Option<String>,
    /// Read only overlay features of this GML type.
    overlay_type: Option<String>,
    /// The GML property that holds the base's geometry, where features have several.
    base_geometry: Option<String>,
    /// The GML property that holds the overlay's geometry, where features have several.
    overlay_geometry: Option<String>,
    /// Keep only these fields of the base, separated by commas.
    #[option(field_of = "base")]
    base_fields: Vec<String>,
    /// Keep only these fields of the overlay, separated by commas.
    #[option(field_of = "overlay")]
    overlay_fields: Vec<String>,
    /// The base's coordinate system, such as EPSG:25832, where its label is missing or wrong.
    base_crs: Option<String>,
    /// The overlay's coordinate system, where its label is missing or wrong.
    overlay_crs: Option<String>,
    /// The order of the base's coordinates, where its label implies the wrong one.
    base_axes: Option<Axes>,
    /// The order of the overlay's coordinates, where its label implies the wrong one.
    overlay_axes: Option<Axes>,
    /// A datum grid (NTv2 or GeoTIFF) to reproject with, in place of the datum shift that would be chosen.
    datum_grid: Option<Input>,
    /// The result's coordinate system. By default it is the base's, and EPSG:4326 for GeoJSON.
    out_crs: Option<String>,

    /// Add the field area_m2, with each piece's area on the ground in square metres.
    pub(crate) add_area: bool,
    /// Add the fields base_share and overlay_share, with each piece's share of its parents' areas or lengths.
    pub(crate) add_shares: bool,
    /// Drop polygons of fewer square metres than this.
    #[option(minimum = 0.0)]
    pub(crate) min_area: Option<f64>,
    /// Write a CSV of the ground that the result covers, in square metres.
    pub(crate) area_csv: Option<Output>,
    /// The result's fields to group the CSV by, separated by commas.
    area_by: Vec<String>,
    /// Draw the result as a PNG.
    pub(crate) preview: Option<Output>,
    /// Keep a map of the result with the job, for the web console.
    #[option(attaches = "application/vnd.taskbag.map")]
    pub(crate) map: bool,

    /// How the work is divided among tasks. The result is the same.
    #[option(default = Strategy::Dynamic)]
    pub(crate) strategy: Strategy,
    /// About how many tasks read large layers, and how many clip them. By default it grows with the layers. It changes
    /// the order of the features.
    #[option(minimum = 1, maximum = 100_000)]
    pub(crate) tasks: Option<u64>,
    /// For `--strategy static`: how many tasks clip, each with equally many features.
    #[option(default = 8, minimum = 1, maximum = 10_000)]
    pub(crate) static_shares: usize,
    /// For `--strategy mpi`: how many ranks to run.
    #[option(default = 4, minimum = 1, maximum = 1024)]
    pub(crate) ranks: u32,
}

#[derive(Choice, Clone, Copy, PartialEq)]
pub enum Operation {
    Intersection,
    Union,
    Difference,
    SymmetricDifference,
    Identity,
    Join,
    Clip,
}

#[derive(Choice, Clone, Copy, PartialEq)]
pub enum Strategy {
    /// Many tasks read, and many small tasks of equal cost clip.
    Dynamic,
    /// Many tasks read, and a fixed number clip equal counts of features.
    Static,
    /// One task reads and plans, and many clip.
    Centralized,
    /// Many tasks read, and ranks clip, stealing work from one another.
    Mpi,
}

impl Operation {
    /// Whether the result holds what the two layers share.
    pub fn keeps_shared(self) -> bool {
        matches!(self, Self::Intersection | Self::Union | Self::Identity)
    }

    /// Whether the result holds what only `side` covers.
    pub fn keeps_remainder(self, side: Side) -> bool {
        match side {
            Side::Base => !matches!(self, Self::Intersection | Self::Join | Self::Clip),
            Side::Overlay => matches!(self, Self::Union | Self::SymmetricDifference),
        }
    }

    /// The layers whose fields the result has.
    pub fn sides(self) -> &'static [Side] {
        if matches!(self, Self::Difference | Self::Clip) { &[Side::Base] } else { &Side::BOTH }
    }
}

impl Overlay {
    /// Refuses options that cannot work, before any reading is spent on them.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.predicate.is_none() || self.op == Operation::Join, "--predicate needs --op join");
        let is_dwithin = self.predicate == Some(Predicate::Dwithin);
        ensure!(!is_dwithin || self.distance.is_some(), "--predicate dwithin needs --distance METRES");
        ensure!(is_dwithin || self.distance.is_none(), "--distance needs --op join --predicate dwithin");
        for side in Side::BOTH {
            let [layer, feature_type] = self.layer_names(side);
            ensure!(layer.is_none() || feature_type.is_none(), "give only one of --{side}-layer and --{side}-type");
        }
        ensure!(self.area_by.is_empty() || self.area_csv.is_some(), "--area-by needs --area-csv FILE");
        if let Some(name) = self.preview.as_ref().map(Output::name) {
            ensure!(name.to_lowercase().ends_with(".png"), "--preview writes a PNG, so {name} must end in .png");
        }
        Ok(())
    }

    pub(crate) fn files(&self) -> Files {
        Files {
            out_crs: self.out_crs.clone(),
            out_crs_option: "--out-crs",
            datum_grid: self.datum_grid.clone(),
            need_for_crs: self.need_for_crs(),
            measures_ground: self.add_shares,
            expects_overlap: self.distance.is_none(),
            far_ground: self.far_ground(),
            ..Files::new(Side::BOTH.map(|side| self.layer(side)).into(), &self.out)
        }
    }

    fn layer(&self, side: Side) -> LayerInput {
        let [layer, feature_type] = self.layer_names(side);
        let mut input = LayerInput::new(side.pick("base", "overlay"), side.pick(&self.base, &self.overlay))
            .with_layer(if layer.is_some() { layer } else { feature_type })
            .with_crs(side.pick(&self.base_crs, &self.overlay_crs))
            .with_axes(side.pick(self.base_axes, self.overlay_axes))
            .with_filter(
                side.pick("--base-where", "--overlay-where"),
                side.pick(&self.base_where, &self.overlay_where),
            );
        input.read.geometry_property = side.pick(&self.base_geometry, &self.overlay_geometry).clone();
        input
    }

    /// A GML file's layers are its feature types, so both options choose the same thing.
    fn layer_names(&self, side: Side) -> [&Option<String>; 2] {
        side.pick([&self.base_layer, &self.base_type], [&self.overlay_layer, &self.overlay_type])
    }

    /// The fields to keep, or nothing to keep them all.
    pub(crate) fn chosen_fields(&self, side: Side) -> Option<&[String]> {
        Some(side.pick(&self.base_fields[..], &self.overlay_fields)).filter(|lists| !lists.is_empty())
    }

    pub(crate) fn area_by(&self) -> &[String] {
        &self.area_by
    }

    /// What was asked for that is impossible for layers with no coordinate system.
    fn need_for_crs(&self) -> Option<&'static str> {
        let needs = [
            (self.add_area, "--add-area"),
            (self.min_area.is_some(), "--min-area"),
            (self.area_csv.is_some(), "--area-csv"),
            (self.distance.is_some(), "--distance"),
        ];
        needs.into_iter().find_map(|(is_asked, need)| is_asked.then_some(need))
    }

    fn far_ground(&self) -> FarGround {
        let is_local = self.predicate.is_none_or(Predicate::is_local);
        if self.op.keeps_remainder(Side::Overlay) {
            FarGround::Written
        } else if !is_local || (self.add_shares && self.op.sides().contains(&Side::Overlay)) {
            FarGround::Used
        } else {
            FarGround::Ignored
        }
    }

    /// Whether base features can be joined as they are read. A drawing and a distance both need their extent first.
    pub(crate) fn can_stream_base(&self) -> bool {
        self.op == Operation::Join && self.pairs_by_boxes() && !self.draws()
    }

    /// Whether only features whose boxes meet can make a row.
    pub(crate) fn pairs_by_boxes(&self) -> bool {
        !self.tests_all_pairs() && self.predicate != Some(Predicate::Dwithin)
    }

    /// Whether a base feature can make a row with any overlay feature, however far away.
    pub(crate) fn tests_all_pairs(&self) -> bool {
        self.predicate.is_some_and(Predicate::is_disjoint)
    }

    /// Whether each row needs its area on the ground.
    pub(crate) fn measures_rows(&self) -> bool {
        self.add_area || self.add_shares || self.min_area.is_some()
    }

    /// Whether a piece depends only on the parts of its parents that are near it.
    pub(crate) fn needs_only_parts(&self) -> bool {
        self.op != Operation::Join && !self.add_shares
    }

    pub(crate) fn draws(&self) -> bool {
        self.map || self.preview.is_some()
    }
}
