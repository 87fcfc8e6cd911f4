//! Finds the tiles among a folder's files, and checks that they make one layer.

use std::collections::HashMap;

use gis_formats::{COMPANIONS, Error, ReadOptions, extension, layer_name};
use taskbag_sdk::prelude::*;

use crate::tile::Tile;

/// One task holds the headers of them all.
const MAX_TILES: usize = 100_000;
/// How many files a warning names.
const MAX_LISTED: usize = 5;

const LAYERS: &[&str] =
    &["shp", "gml", "geojson", "geojsonl", "geojsons", "gpkg", "parquet", "geoparquet", "fgb", "zip"];
/// Indexes, styles and journals that other programs keep beside a layer.
const SIDE_FILES: &[&str] = &["qix", "sbn", "sbx", "qpj", "qml", "qmd", "gfs", "ain", "aih", "crc", "gpkg-shm"];

/// What a file's name says of it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Tile,
    /// A layer, or else metadata or a list of the tiles.
    Doubtful,
    /// It belongs to another file, or is hidden.
    Silent,
    Stray,
}

/// The tiles of a folder, of which there is at least one, and what the user should know about its other files.
///
/// `opened` has the tiles that other tasks have opened, by their paths.
pub fn open(
    folder: &str,
    files: &[Input],
    options: &ReadOptions,
    mut opened: HashMap<String, Tile>,
) -> Result<(Vec<Tile>, Vec<String>)> {
    let mut open =
        |file: &Input| opened.remove(file.name()).map_or_else(|| open_tile(file, options), |tile| Ok(Some(tile)));
    let (certain, doubtful): (Vec<_>, Vec<_>) =
        possible_tiles(folder, files)?.into_iter().partition(|file| role(file.name()) == Role::Tile);
    let strays = files.iter().filter(|file| role(file.name()) == Role::Stray);
    let mut found = Found { left_out: strays.collect(), ..Found::default() };
    for file in certain {
        found.add(file, open(file))?;
    }
    add_doubtful(folder, &doubtful, doubtful.iter().map(|file| open(file)).collect(), &mut found)?;
    if found.tiles.is_empty() {
        return Err(match found.first_excused {
            Some(error) => taskbag_sdk::Error::from(error).context(format!("no file in {folder} can be read as asked")),
            None => taskbag_sdk::anyhow!("{folder} holds no layer, such as a .shp, .gpkg, .parquet or .geojson"),
        });
    }
    check_duplicates(folder, &found.tiles)?;
    Ok((found.tiles, Vec::from_iter(warning(folder, &found.left_out))))
}

/// The files that must be opened.
pub fn possible_tiles<'a>(folder: &str, files: &'a [Input]) -> Result<Vec<&'a Input>> {
    let possible = Vec::from_iter(files.iter().filter(|file| matches!(role(file.name()), Role::Tile | Role::Doubtful)));
    ensure!(possible.len() <= MAX_TILES, "{folder} has over {MAX_TILES} tiles: give a part of it");
    Ok(possible)
}

/// Gives `None` for a file whose name leaves it in doubt, and which has no geometry.
pub fn open_tile(file: &Input, options: &ReadOptions) -> Result<Option<Tile>, Error> {
    let tile = Tile::open(file, options.clone())?;
    Ok((role(file.name()) == Role::Tile || tile.has_geometry()?).then_some(tile))
}

#[derive(Default)]
struct Found<'a> {
    tiles: Vec<Tile>,
    left_out: Vec<&'a Input>,
    /// Why a file was passed over, in case that all are.
    first_excused: Option<Error>,
}

impl<'a> Found<'a> {
    fn add(&mut self, file: &'a Input, opened: Result<Option<Tile>, Error>) -> Result<(), Error> {
        match opened {
            Ok(Some(tile)) => self.tiles.push(tile),
            Ok(None) => self.left_out.push(file),
            // A tile of open sea has no roads, and a folder may keep each layer in files of its own.
            Err(error @ Error::MissingLayer { .. }) => drop(self.first_excused.get_or_insert(error)),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Adds the files that turn out to have geometry, unless there are tiles of a kind that leaves no doubt.
fn add_doubtful<'a>(
    folder: &str,
    files: &[&'a Input],
    opened: Vec<Result<Option<Tile>, Error>>,
    found: &mut Found<'a>,
) -> Result<()> {
    let mut layers = files.iter().zip(&opened).filter(|(_, tile)| matches!(tile, Ok(Some(_))));
    let kind_of_tiles = layers.next().map(|(file, _)| plain_extension(file.name()));

    for (file, tile) in files.iter().zip(opened) {
        let is_like_tiles = kind_of_tiles == Some(plain_extension(file.name()));
        let rival = found.tiles.first().filter(|first| role(first.name()) == Role::Tile || !is_like_tiles);
        match (tile, rival) {
            (Ok(Some(_)), Some(rival)) => bail!(
                "{folder}: {} has features, but may only describe tiles such as {}: move it out of the folder, or \
                 convert it to their format",
                file.name(),
                rival.name()
            ),
            (Err(error @ Error::Invalid { .. }), _) if !is_like_tiles => {
                found.left_out.push(file);
                found.first_excused.get_or_insert(error);
            }
            (tile, _) => found.add(file, tile)?,
        }
    }
    Ok(())
}

fn role(path: &str) -> Role {
    let (lower_case, kind) = (path.to_lowercase(), plain_extension(path));
    let is_hidden = path.split('/').any(|name| name.starts_with('.') || name == "__MACOSX" || name == "_SUCCESS");
    let is_metadata = [".shp.xml", ".aux.xml"].iter().any(|ending| lower_case.ends_with(ending));
    match &*kind {
        _ if is_hidden || is_metadata => Role::Silent,
        kind if LAYERS.contains(&kind) => Role::Tile,
        "xml" | "json" | "csv" | "tsv" => Role::Doubtful,
        kind if COMPANIONS.contains(&kind) || SIDE_FILES.contains(&kind) => Role::Silent,
        _ => Role::Stray,
    }
}

/// The extension of a file, or of what it unpacks to if it is a `.gz`.
fn plain_extension(path: &str) -> String {
    let path = path.to_lowercase();
    extension(path.strip_suffix(".gz").unwrap_or(&path))
}

/// An archive beside its unpacked files, or a tile beside its conversion, would give every feature twice.
fn check_duplicates(folder: &str, tiles: &[Tile]) -> Result<()> {
    let mut by_name = HashMap::new();
    for path in tiles.iter().map(Tile::name) {
        let (parent, name) = (path.rsplit_once('/').map_or("", |(parent, _)| parent), layer_name(path));
        // Unpacking `a.zip` often makes the folder `a`.
        let parent = parent.strip_suffix(name).map_or(parent, |above| above.trim_end_matches('/'));
        if let Some(other) = by_name.insert((parent, name), path)
            && extension(other) != extension(path)
        {
            bail!("{folder}: {other} and {path} seem to be the same tile: move one of them out of the folder");
        }
    }
    Ok(())
}

/// The index of a tile that names the layer's system, after checking that all others agree.
pub fn check_systems(folder: &str, tiles: &[Tile]) -> Result<usize> {
    // An empty tile often names no system, or a default one, so it counts only if all are empty.
    let mut leading = None;
    for (index, tile) in tiles.iter().enumerate() {
        let Some(crs) = tile.layer.crs() else { continue };
        leading = Some((index, crs));
        if tile.has_geometry()? {
            break;
        }
    }
    let Some((index, crs)) = leading else { return Ok(0) };
    let disagreement = |tile: &Tile, what: String, cure: &str| {
        format!("{folder}: {} is in {crs}, but {} {what}: {cure}", tiles[index].name(), tile.name())
    };
    for tile in tiles {
        match tile.layer.crs() {
            Some(own) if own.same_as(crs) => {}
            _ if !tile.has_geometry()? => {}
            Some(own) => bail!(disagreement(tile, format!("is in {own}"), "convert the tiles to one system")),
            None => bail!(disagreement(tile, "names no system".into(), "give the system of the whole layer")),
        }
    }
    Ok(index)
}

fn warning(folder: &str, left_out: &[&Input]) -> Option<String> {
    let names = Vec::from_iter(left_out.iter().take(MAX_LISTED).map(|file| file.name())).join(", ");
    let more = left_out.len().saturating_sub(MAX_LISTED);
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    (!left_out.is_empty()).then(|| format!("{folder}: left out what is no layer: {names}{more}"))
}
