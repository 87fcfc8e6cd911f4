//! Opens a file or a folder of tiles as one layer, and checks that its spans were read from the right places.

use std::cell::OnceCell;
use std::num::NonZeroU64;

use crs::{AxisOrder, Crs};
use gis_formats::{Combined, Contents, Extent, Feature, Field, Format, ReadOptions};
use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use crate::batch::{self, OpenedBatch};
use crate::place::{self, Placement};
use crate::span::{Reading, Span, SpanRead};
use crate::tile::Tile;
use crate::{folder, sample};

/// Below this, a task spends more on requests to the store than on its work.
const MIN_SPAN_BYTES: u64 = 1 << 20;
/// A task holds the features of its span.
const MAX_SPAN_BYTES: u64 = 24 << 20;

/// Thousands of tiles may each give the same warning.
const MAX_WARNINGS: usize = 100;

/// The order of a file's coordinates, as an option.
#[derive(Choice, Clone, Copy)]
pub enum Axes {
    /// Easting or longitude first.
    EastNorth,
    /// Northing or latitude first.
    NorthEast,
}

impl From<Axes> for AxisOrder {
    fn from(axes: Axes) -> Self {
        match axes {
            Axes::EastNorth => Self::EastNorth,
            Axes::NorthEast => Self::NorthEast,
        }
    }
}

/// An opened input. It is small enough to pass to other tasks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    name: String,
    /// The file, or the tile of a folder that gives the layer its system.
    leading: Tile,
    /// A folder's tiles. Only the tasks that plan need them all, since each span carries its own.
    tiles: Option<Blob>,
    size: u64,
    declared_fields: Option<Vec<Field>>,
    declared_extent: Option<Extent>,
    is_axis_order_uncertain: bool,
    /// The order that has been set since the input was opened.
    axis_order: Option<AxisOrder>,
    /// The system that has been set since then.
    crs: Option<Crs>,
    warnings: Vec<String>,
    #[serde(skip)]
    sample_bounds: OnceCell<Bounds>,
}

impl Source {
    /// Reads the start of a file, or of every tile in a folder.
    pub fn open(input: &InputFileOrFolder, options: ReadOptions) -> Result<Self> {
        Self::open_rest(input, options, Vec::new())
    }

    /// Like [`open`](Self::open), after other tasks have opened the input's [batches](crate::Batch::all).
    pub fn open_rest(input: &InputFileOrFolder, options: ReadOptions, opened: Vec<OpenedBatch>) -> Result<Self> {
        if let Some(file) = input.as_file() {
            return Self::open_file(&file, options);
        }
        let (tiles, warnings) = folder::open(input.name(), &input.files(), &options, batch::by_name(opened))?;
        let leading = folder::check_systems(input.name(), &tiles)?;
        let stored = Some(Blob::new(postcard::to_stdvec(&tiles)?));
        Ok(Self { tiles: stored, warnings, ..Self::new(input.name(), &tiles, leading) })
    }

    /// Reads the start of `input`, after unpacking it into blobs if it is compressed or not in UTF-8.
    pub fn open_file(input: &Input, options: ReadOptions) -> Result<Self> {
        Ok(Self::new(input.name(), &[Tile::open(input, options)?], 0))
    }

    fn new(name: &str, tiles: &[Tile], leading: usize) -> Self {
        let fields = tiles[leading].layer.declared_fields();
        let are_fields_alike = tiles.iter().all(|tile| tile.layer.declared_fields() == fields);
        let add_box = |whole: Bounds, tile: &Tile| Some(whole.union(tile.layer.declared_extent()?.bounds()));
        Self {
            name: name.to_owned(),
            leading: tiles[leading].clone(),
            tiles: None,
            size: tiles.iter().fold(0, |sum, tile| tile.layer.size().saturating_add(sum)),
            declared_fields: fields.filter(|_| are_fields_alike),
            declared_extent: tiles.iter().try_fold(Bounds::EMPTY, add_box).map(Extent::from),
            is_axis_order_uncertain: tiles.iter().any(|tile| tile.layer.axis_order_is_uncertain()),
            axis_order: None,
            crs: None,
            warnings: Vec::new(),
            sample_bounds: OnceCell::new(),
        }
    }

    fn tiles(&self) -> Result<Vec<Tile>> {
        let Some(stored) = &self.tiles else { return Ok(vec![self.leading.clone()]) };
        let mut tiles: Vec<Tile> = postcard::from_bytes(&stored.read()?)?;
        if let Some(order) = self.axis_order {
            let uncertain = tiles.iter_mut().filter(|tile| tile.layer.axis_order_is_uncertain());
            uncertain.for_each(|tile| tile.layer.set_axis_order(order));
        }
        if let Some(crs) = &self.crs {
            tiles.iter_mut().for_each(|tile| tile.layer.set_crs(crs));
        }
        Ok(tiles)
    }

    /// The name of the file or the folder, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The format of the file, or of a tile.
    pub fn format(&self) -> Format {
        self.leading.layer.format()
    }

    /// The system that features are given in.
    pub fn crs(&self) -> Option<&Crs> {
        self.leading.layer.crs()
    }

    /// Replaces the system of the file, or of every tile.
    pub fn set_crs(&mut self, crs: &Crs) {
        self.crs = Some(crs.clone());
        self.leading.layer.set_crs(crs);
    }

    /// The fields, if they are final before any feature is read. All values then refer to these by index, and no span
    /// has to be read again.
    pub fn declared_fields(&self) -> Option<&[Field]> {
        self.declared_fields.as_deref()
    }

    /// A box around all its features, if each of its spans has one.
    pub fn declared_extent(&self) -> Option<Extent> {
        self.declared_extent
    }

    /// Whether the file's label leaves its axis order open. It is then read easting first until the order is set.
    pub fn axis_order_is_uncertain(&self) -> bool {
        self.is_axis_order_uncertain && self.axis_order.is_none()
    }

    /// Sets the order of the file's coordinates. In a folder, it applies to the tiles that leave theirs open.
    pub fn set_axis_order(&mut self, order: AxisOrder) {
        self.axis_order = Some(order);
        self.leading.layer.set_axis_order(order);
        self.sample_bounds.take();
    }

    /// Whether any feature has a geometry.
    pub fn has_geometry(&self) -> Result<bool> {
        Ok(!self.sample_bounds()?.is_empty())
    }

    /// Roughly where the layer lies in longitude and latitude, if it has geometry and a known system.
    pub fn place(&self) -> Result<Option<crs::Bounds>> {
        let Some(crs) = self.crs() else { return Ok(None) };
        Ok(place::place(crs, self.sample_bounds()?))
    }

    /// Where the layer lies in each axis order that is possible. There are two only if the file's label and the
    /// system's area of use both leave the order open.
    pub fn placements(&self) -> Result<Vec<Placement>> {
        Ok(match self.crs().filter(|_| self.axis_order_is_uncertain()) {
            Some(crs) => place::placements(crs, self.sample_bounds()?),
            None => Vec::from_iter(self.place()?.map(|place| Placement { order: AxisOrder::EastNorth, place })),
        })
    }

    /// The box around a sample of the features. It is empty only if the whole layer has no geometry.
    fn sample_bounds(&self) -> Result<Bounds> {
        if let Some(&bounds) = self.sample_bounds.get() {
            return Ok(bounds);
        }
        let bounds = sample::bounds(&self.tiles()?)?;
        Ok(*self.sample_bounds.get_or_init(|| bounds))
    }

    /// About how many bytes the features take, once they are unpacked.
    pub fn size(&self) -> Result<u64> {
        Ok(self.size)
    }

    /// Cuts the layer into spans, as near to `bytes` each as is good for a task. There is at least one.
    pub fn spans(&self, bytes: u64) -> Result<Vec<Span>> {
        let mut spans = Vec::new();
        for (index, tile) in self.tiles()?.iter().enumerate() {
            let ranges = tile.layer.spans(&tile.files, bytes.clamp(MIN_SPAN_BYTES, MAX_SPAN_BYTES))?;
            spans.extend(ranges.into_iter().map(|range| self.span(index, tile, range)));
        }
        Ok(spans)
    }

    fn span(&self, tile_index: usize, tile: &Tile, range: gis_formats::Span) -> Span {
        Span { tile_index, tile: self.tiles.is_some().then(|| Box::new(tile.clone())), range }
    }

    /// Calls `visit` with each feature of `span`.
    pub fn read(&self, span: &Span, visit: impl FnMut(&mut Feature) -> Result<()>) -> Result<Reading> {
        let Tile { files, layer } = span.tile.as_deref().unwrap_or(&self.leading);
        Ok(Reading { tile_index: span.tile_index, of_range: layer.read(files, &span.range, visit)? })
    }

    /// Calls `visit` with about one feature in `step`, for an estimate, and returns their fields.
    pub fn skim(&self, step: NonZeroU64, mut visit: impl FnMut(&mut Feature) -> Result<()>) -> Result<Vec<Field>> {
        sample::features(&self.tiles()?, step, &mut visit)
    }

    /// Collects the output of every span, in order, and calls `reread` for any that guessed its start wrong.
    pub fn settle<T>(
        &self,
        reads: impl Iterator<Item = Result<SpanRead<T>>>,
        reread: impl Fn(&Span) -> Result<SpanRead<T>>,
    ) -> Result<(Contents, Vec<T>)> {
        let pairs = reads.map(|read| read.map(|read| (read.reading, read.kept)));
        let (readings, mut kept): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
        let contents = self.combine(readings, &mut |index, span| {
            let read = reread(span)?;
            kept[index] = read.kept;
            Ok(read.reading)
        })?;
        Ok((contents, kept))
    }

    fn combine(
        &self,
        readings: Vec<Reading>,
        reread: &mut dyn FnMut(usize, &Span) -> Result<Reading>,
    ) -> Result<Contents> {
        let (tiles, mut readings) = (self.tiles()?, readings.into_iter().peekable());
        let (mut contents_of_tiles, mut earlier) = (Vec::new(), 0);
        for (tile_index, tile) in tiles.iter().enumerate() {
            let own = std::iter::from_fn(|| readings.next_if(|reading| reading.tile_index == tile_index));
            let mut own = Vec::from_iter(own.map(|reading| reading.of_range));
            let contents = loop {
                match tile.layer.combine(&tile.files, &own)? {
                    Combined::Complete(contents) => break contents,
                    Combined::Reread { index, span } => {
                        own[index] = reread(earlier + index, &self.span(tile_index, tile, span))?.of_range;
                    }
                }
            };
            contents_of_tiles.push((tile.name(), contents));
            earlier += own.len();
        }
        let mut contents = Contents::of_tiles(&self.name, &contents_of_tiles)?;
        contents.warnings.truncate(MAX_WARNINGS);
        contents.warnings.extend(self.warnings.iter().cloned());
        Ok(contents)
    }
}
