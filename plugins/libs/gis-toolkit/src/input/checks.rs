//! Once the layers are read: refuses a label that the data contradicts, and warns of what the user should know.

use crs::Crs;
use gis_input::{LONGITUDE_AND_LATITUDE, is_in_area_of_use, swap_axes};
use taskbag_sdk::prelude::*;

use super::layer::Layer;
use super::stats::LayerStats;
use crate::files::{Files, LayerInput};

pub fn check_layers(files: &Files, layers: &[Layer], stats: &[LayerStats]) -> Result<()> {
    for layer in layers {
        warn_about_features(layer, &stats[layer.index]);
        check_degrees(files, layer, stats)?;
    }
    let [first, second] = stats else { return Ok(()) };
    let are_apart = !first.extent.bounds().intersects(second.extent.bounds());
    if are_apart && stats.iter().all(|stats| !stats.extent_in_file.bounds().is_empty()) {
        (0..2).try_for_each(|index| check_label(files, index, layers, stats))?;
        if files.expects_overlap {
            warn_that_layers_are_apart(files, first, second);
        }
    }
    Ok(())
}

fn warn_about_features(layer: &Layer, stats: &LayerStats) {
    let name = layer.source.name();
    if let Some(summary) = stats.repaired.summary() {
        warn(format_args!("{name}: repaired {summary}"));
    }
    if let Some(summary) = stats.skipped.summary() {
        warn(format_args!("{name}: skipped {summary}"));
    }
    if stats.kept == 0 && stats.passed_over == 0 && stats.filtered > 0 {
        warn(format_args!("no feature of {name} matches the filter"));
    } else if stats.extent_in_file.bounds().is_empty() {
        warn(format_args!("{name} has no geometry"));
    }
}

/// A layer that is labelled as longitude and latitude, and cannot be, is refused wherever the result depends on the
/// label. It does not if the job only works on planar coordinates, and no other layer is in degrees either.
fn check_degrees(files: &Files, layer: &Layer, stats: &[LayerStats]) -> Result<()> {
    let own = stats[layer.index].extent_in_file;
    if own.bounds().is_empty() || LONGITUDE_AND_LATITUDE.contains(own.bounds()) {
        return Ok(());
    }
    let Some(crs) = layer.source.crs().filter(|crs| crs.is_geographic()) else { return Ok(()) };
    let LayerInput { crs_option, axes_option, .. } = &files.layers[layer.index];
    let problem = format!(
        "{} is read as {crs}, but spans {own}, which cannot be longitude and latitude: give its system with \
         {crs_option}, or its axis order with {axes_option}",
        layer.source.name()
    );
    let other = stats.get(1 - layer.index).map(|other| other.extent.bounds());
    let is_other_in_degrees = other.is_some_and(|other| !other.is_empty() && LONGITUDE_AND_LATITUDE.contains(other));
    ensure!(!is_other_in_degrees && files.any_need_for_crs().is_none() && !files.measures_ground, problem);
    warn(problem);
    Ok(())
}

/// For layers that do not meet. One that lies outside its system's area, while the other is inside its own, is
/// mislabelled if it also looks like degrees or would be inside with its axes swapped.
fn check_label(files: &Files, index: usize, layers: &[Layer], stats: &[LayerStats]) -> Result<()> {
    let (Some(crs), Some(other_crs)) = (layers[index].source.crs(), layers[1 - index].source.crs()) else {
        return Ok(());
    };
    let is_inside = |crs: &Crs, bounds| is_in_area_of_use(crs, bounds) == Some(true);
    let (name, extent) = (layers[index].source.name(), stats[index].extent_in_file);
    if is_in_area_of_use(crs, extent.bounds()) != Some(false)
        || !is_inside(other_crs, stats[1 - index].extent_in_file.bounds())
    {
        return Ok(());
    }
    let LayerInput { crs_option, axes_option, .. } = &files.layers[index];
    let problem =
        format!("{name} spans {extent}, which is outside the area of {crs} and does not meet the other layer");
    ensure!(
        crs.is_geographic() || !LONGITUDE_AND_LATITUDE.contains(extent.bounds()),
        "{problem}. It seems to be in degrees: give its system with {crs_option}"
    );
    ensure!(
        !is_inside(crs, swap_axes(extent.bounds())),
        "{problem}. Its axes seem to be swapped: give their order with {axes_option}"
    );
    Ok(())
}

fn warn_that_layers_are_apart(files: &Files, first: &LayerStats, second: &LayerStats) {
    let (inputs, extents) = (&files.layers, [first.extent_in_file, second.extent_in_file]);
    let cause = if extents[0].bounds().intersects(swap_axes(extents[1].bounds())) {
        format!("They would with the axes of one swapped: set {} or {}", inputs[0].axes_option, inputs[1].axes_option)
    } else {
        format!(
            "If they cover the same ground, a coordinate system is mislabelled: set {} or {}",
            inputs[0].crs_option, inputs[1].crs_option
        )
    };
    warn(format_args!(
        "the layers do not meet: {} spans {} and {} spans {}. {cause}",
        inputs[0].file.name(),
        extents[0],
        inputs[1].file.name(),
        extents[1],
    ));
}
