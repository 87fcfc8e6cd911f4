//! Joins the map's parts into the file that `docs/reference/map-view.md` describes.

use std::io::Write;

use crs::{Crs, Transform};
use taskbag_sdk::prelude::*;

use super::layout::Layout;
use super::map_part::{DIMENSIONS, Frame, LEVELS, MapPart, Sections};
use super::preview::color;
use super::stats::Class;

const MEDIA_TYPE: &str = "application/vnd.taskbag.map";
const MAGIC: &[u8; 8] = b"TBMAP001";
const CLASS_NAMES: [&str; Class::COUNT] = ["both layers", "base only", "overlay only"];
/// How many cells span each side of the grid of longitudes and latitudes.
const GRID_CELLS: u32 = 32;

pub fn attach(layout: &Layout, parts: &[MapPart], overview: &[u8]) -> Result<()> {
    let directory = directory(layout, parts, overview.len() as u64).to_string();
    let mut file = Writer::new();
    for part in [MAGIC, &(directory.len() as u32).to_le_bytes()[..], directory.as_bytes(), overview] {
        file.write_all(part)?;
    }
    for section in 0..=LEVELS.len() {
        parts.iter().try_for_each(|part| file.append(&part.sections[section]))?;
    }
    taskbag_sdk::attach("map", MEDIA_TYPE, &file.finish())
}

fn directory(layout: &Layout, parts: &[MapPart], overview_bytes: u64) -> Value {
    let blocks: Vec<_> = parts.iter().flat_map(|part| &part.blocks).collect();
    let (mut ranges, mut offset) = (vec![Sections::<[u64; 2]>::default(); blocks.len()], overview_bytes);
    for section in 0..=LEVELS.len() {
        for (block, ranges) in blocks.iter().zip(&mut ranges) {
            ranges[section] = [offset, block.lengths[section]];
            offset += block.lengths[section];
        }
    }
    let entries = blocks.iter().zip(ranges).map(|(block, [shapes @ .., rows])| {
        json!({ "features": block.features, "bounds": block.bounds, "shapes": shapes, "rows": rows })
    });
    let classes = DIMENSIONS.into_iter().flat_map(|dimension| {
        CLASS_NAMES.iter().enumerate().map(move |(class, name)| {
            let [red, green, blue] = color(class, dimension);
            json!({ "name": name, "color": format!("#{red:02x}{green:02x}{blue:02x}"), "draw": dimension.plural() })
        })
    });
    let classes = classes.enumerate().map(|(entry, mut class)| {
        class["features"] = parts.iter().map(|part| part.entry_counts[entry]).sum::<u64>().into();
        class
    });
    let frame = Frame::of(layout);
    json!({
        "features": blocks.iter().map(|block| block.features).sum::<usize>(),
        "crs": layout.target.crs().map(ToString::to_string),
        "origin": frame.origin,
        "size": frame.size,
        "aspect": frame.aspect,
        "lon_lat": layout.target.crs().and_then(|crs| lon_lat_grid(crs, frame)),
        "levels": LEVELS,
        "classes": Vec::from_iter(classes),
        "fields": Vec::from_iter(layout.target.fields().iter().map(|field| &field.name)),
        "overview": [0, overview_bytes],
        "blocks": Vec::from_iter(entries),
    })
}

/// Where the frame and its surroundings lie on the Earth, so that a viewer can put a base map under any system.
fn lon_lat_grid(crs: &Crs, frame: Frame) -> Option<Value> {
    let to_lon_lat = Transform::new(crs, &Crs::wgs84()).ok()?;
    let side = 2.0 * frame.longer_side();
    let origin = [0, 1].map(|axis| frame.origin[axis] + (frame.size[axis] - side) / 2.0);
    let step = side / f64::from(GRID_CELLS);
    let node = |column: u32, row: u32| {
        let mut point = [[origin[0] + step * f64::from(column), origin[1] + step * f64::from(row)]];
        to_lon_lat.apply(&mut point).ok().map(|()| point[0])
    };
    let rows = (0..=GRID_CELLS).map(|row| Vec::from_iter((0..=GRID_CELLS).map(|column| node(column, row))));
    Some(json!({ "origin": origin, "step": step, "rows": Vec::from_iter(rows) }))
}
