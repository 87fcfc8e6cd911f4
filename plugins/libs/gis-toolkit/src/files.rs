//! The files that a job reads and writes, as its options describe them.

use crs::{Crs, Grid};
use filter::Filter;
use gis_formats::{OutputFormat, ReadOptions};
use gis_input::{Axes, OpenedBatch, Source};
use reproject::{Reprojection, Reprojector};
use taskbag_sdk::prelude::*;

/// For each companion, the endings of the names of files that do not have it.
type Exceptions<const N: usize> = [(&'static str, &'static [&'static str]); N];

/// The `companions` of an option that names a layer to read.
pub const INPUT_COMPANIONS: &[&str] = gis_formats::COMPANIONS;

/// The `companion_exceptions` of such an option: `a.xsd` belongs to `a.gml`, and not to `a.shp`.
pub const INPUT_EXCEPTIONS: Exceptions<5> =
    [("xsd", NOT_GML), ("shx", NOT_SHAPEFILE), ("dbf", NOT_SHAPEFILE), ("cpg", NOT_SHAPEFILE), ("prj", HAS_NO_PRJ)];

/// The `companions` of an option that names a layer to write. From `qix` on, they are what other programs add to a
/// Shapefile or a GeoPackage. The host deletes them when that is replaced, since they would corrupt the new file.
pub const OUTPUT_COMPANIONS: &[&str] =
    &["xsd", "shx", "dbf", "prj", "cpg", "qix", "sbn", "sbx", "gpkg-wal", "gpkg-shm", "gpkg-journal"];

/// The `companion_exceptions` of such an option.
pub const OUTPUT_EXCEPTIONS: Exceptions<11> = [
    ("xsd", NOT_GML),
    ("shx", NOT_SHAPEFILE),
    ("dbf", NOT_SHAPEFILE),
    ("prj", NOT_SHAPEFILE),
    ("cpg", NOT_SHAPEFILE),
    ("qix", NOT_SHAPEFILE),
    ("sbn", NOT_SHAPEFILE),
    ("sbx", NOT_SHAPEFILE),
    ("gpkg-wal", NOT_GEOPACKAGE),
    ("gpkg-shm", NOT_GEOPACKAGE),
    ("gpkg-journal", NOT_GEOPACKAGE),
];

const NOT_GML: &[&str] =
    &["geojson", "json", "geojson.gz", "json.gz", "shp", "zip", "gpkg", "parquet", "geoparquet", "fgb", "csv"];
const NOT_SHAPEFILE: &[&str] = &["gml", "xml", "geojson", "json", "gpkg", "parquet", "geoparquet", "fgb", "csv"];
const NOT_GEOPACKAGE: &[&str] = &["gml", "xml", "geojson", "json", "shp", "parquet", "geoparquet", "fgb", "csv"];
const HAS_NO_PRJ: &[&str] = &["gml", "xml", "geojson", "json", "gpkg", "parquet", "geoparquet", "fgb"];

/// A layer to read.
pub struct LayerInput {
    /// The option that names it, which is also its key in the job's result.
    pub option: &'static str,
    /// The file or the folder of tiles.
    pub file: InputFileOrFolder,
    /// What to read of it, and how.
    pub read: ReadOptions,
    /// The system to take it to be in, with a warning, if it names none.
    pub crs_if_unlabelled: Option<Crs>,
    filter: Option<(&'static str, String)>,
    /// How the user can correct its system and its axis order, for messages.
    pub(crate) crs_option: String,
    pub(crate) axes_option: String,
}

impl LayerInput {
    /// All of the layer, as its file describes it.
    pub fn new(option: &'static str, file: &InputFileOrFolder) -> Self {
        Self {
            option,
            file: file.clone(),
            read: ReadOptions::default(),
            crs_if_unlabelled: None,
            filter: None,
            crs_option: "`convert --file-crs`".to_owned(),
            axes_option: "`convert --file-axes`".to_owned(),
        }
    }

    /// Chooses one of the file's layers.
    pub fn with_layer(mut self, name: &Option<String>) -> Self {
        self.read.layer = name.clone();
        self
    }

    /// Replaces the file's coordinate system by the value of `--OPTION-crs`.
    pub fn with_crs(mut self, name: &Option<String>) -> Self {
        self.read.crs = name.as_deref().map(Crs::parse);
        self.crs_option = format!("--{}-crs", self.option);
        self
    }

    /// Replaces the file's axis order by the value of `--OPTION-axes`.
    pub fn with_axes(mut self, axes: Option<Axes>) -> Self {
        self.read.axis_order = axes.map(Into::into);
        self.axes_option = format!("--{}-axes", self.option);
        self
    }

    /// Keeps only the features that match the CQL2 text of an option such as `--where`.
    pub fn with_filter(mut self, option: &'static str, text: &Option<String>) -> Self {
        self.filter = text.clone().map(|text| (option, text));
        self
    }

    pub(crate) fn open(&self, opened: Vec<OpenedBatch>) -> Result<Source> {
        let mut source = Source::open_rest(&self.file, self.read.clone(), opened)?;
        let Some(crs) = self.crs_if_unlabelled.as_ref().filter(|_| source.crs().is_none()) else { return Ok(source) };
        warn(format_args!(
            "{} names no coordinate system, so it was taken to be in {crs}. If it is in another, give that with {}",
            source.name(),
            self.crs_option
        ));
        source.set_crs(crs);
        Ok(source)
    }

    /// The filter, with its option.
    pub(crate) fn filter(&self) -> Result<Option<(&'static str, Filter)>> {
        let Some((option, text)) = &self.filter else { return Ok(None) };
        Ok(Some((*option, Filter::parse(text).context(*option)?)))
    }
}

/// The files of a job, and what it asks of their coordinate systems.
pub struct Files {
    /// One or two layers. The second is reprojected to the system of the first.
    pub layers: Vec<LayerInput>,
    /// The file to write. Its extension chooses the format.
    pub out: Output,
    /// The system to write it in, if the user named one.
    pub out_crs: Option<String>,
    /// The option that names that system, for messages.
    pub out_crs_option: &'static str,
    /// The file of `--datum-grid`.
    pub datum_grid: Option<Input>,
    /// What the job does that is impossible without a coordinate system, such as `--add-area`.
    pub need_for_crs: Option<&'static str>,
    /// Whether the job measures the ground where it has a system, although it can do without one.
    pub measures_ground: bool,
    /// Whether the user is warned if the boxes of the two layers do not meet.
    pub expects_overlap: bool,
    /// What the result needs of the second layer, where that reaches beyond the system of the first.
    pub far_ground: FarGround,
}

/// What a result needs of the parts of its second layer that the first's coordinate system cannot hold.
#[derive(Clone, Copy, PartialEq)]
pub enum FarGround {
    /// They are left out.
    Ignored,
    /// They affect the result, which is then computed in EPSG:4326.
    Used,
    /// They are part of the result, which is then also written in EPSG:4326.
    Written,
}

impl Files {
    /// A job that needs no coordinate system, unless its output's format does.
    pub fn new(layers: Vec<LayerInput>, out: &Output) -> Self {
        Self {
            layers,
            out: out.clone(),
            out_crs: None,
            out_crs_option: "`convert --crs`",
            datum_grid: None,
            need_for_crs: None,
            measures_ground: false,
            expects_overlap: true,
            far_ground: FarGround::Used,
        }
    }

    /// Refuses layers with no coordinate system, and tells the user that `need` needs one.
    pub fn needing_crs(self, need: &'static str) -> Self {
        Self { need_for_crs: Some(need), ..self }
    }

    /// Refuses options that cannot work, before any reading is spent on them.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(matches!(self.layers.len(), 1 | 2), "a job reads one or two layers");
        OutputFormat::of(self.out.name())?;
        if let Some(name) = &self.out_crs {
            Crs::parse(name).projection().context(self.out_crs_option)?;
        }
        self.layers.iter().try_for_each(|layer| layer.filter().map(drop))
    }

    pub(crate) fn writes(&self, format: OutputFormat) -> bool {
        OutputFormat::of(self.out.name()).is_ok_and(|own| own == format)
    }

    /// The system that the result must be written in, if the options or the format ask for one.
    pub(crate) fn required_out_crs(&self) -> Option<Crs> {
        self.out_crs.as_deref().map(Crs::parse).or_else(|| self.writes(OutputFormat::GeoJson).then(Crs::wgs84))
    }

    /// What was asked for that is impossible for layers with no coordinate system.
    pub(crate) fn any_need_for_crs(&self) -> Option<&'static str> {
        let of_option = self.out_crs.is_some().then_some(self.out_crs_option);
        self.need_for_crs.or(of_option).or(self.writes(OutputFormat::GeoJson).then_some("GeoJSON output"))
    }

    pub(crate) fn read_datum_grid(&self) -> Result<Option<Grid>> {
        let Some(input) = &self.datum_grid else { return Ok(None) };
        let (name, limit) = (input.name(), Grid::MAX_BYTES as u64);
        ensure!(input.open()?.size() <= limit, "--datum-grid: {name} is over {} MiB: crop it to the area", limit >> 20);
        Ok(Some(Grid::parse(name, &input.read()?).context("--datum-grid")?))
    }

    /// Loads the datum grid only if `reprojection` uses it.
    pub(crate) fn reprojector(&self, reprojection: &Reprojection) -> Result<Reprojector> {
        let grid = if reprojection.datum_shift.uses_grid() { self.read_datum_grid()? } else { None };
        Ok(reprojection.reprojector(grid.as_ref())?)
    }
}
