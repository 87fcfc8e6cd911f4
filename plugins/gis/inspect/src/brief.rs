//! What a sample tells of a layer. A form shows it as soon as the layer is chosen.

use std::num::NonZeroU64;

use geometry::Dimension;
use gis_formats::Field;
use gis_input::Source;
use taskbag_sdk::prelude::*;

/// About how much of the layer is read.
const SAMPLE_BYTES: u64 = 1 << 20;

pub fn report(source: &Source) -> Result<Value> {
    let mut dimensions = [Dimension::Point, Dimension::Line, Dimension::Polygon].map(|dimension| (dimension, false));
    let step = NonZeroU64::MIN.saturating_add(source.size()? / SAMPLE_BYTES);
    let fields = source.skim(step, |feature| {
        for (dimension, is_present) in &mut dimensions {
            *is_present |= feature.geometry.view().part_count(*dimension) > 0;
        }
        Ok(())
    })?;
    let present = dimensions.iter().filter(|(_, is_present)| *is_present).map(|(dimension, _)| dimension.plural());
    let geometry = Vec::from_iter(present).join(" and ");
    Ok(json!({
        "format": source.format().to_string(),
        "geometry": if geometry.is_empty() { "no geometry" } else { &geometry },
        "crs": source.crs().map_or("no coordinate system".into(), ToString::to_string),
        "fields": describe_fields(&fields),
    }))
}

pub fn describe_fields(fields: &[Field]) -> Value {
    fields.iter().map(|field| json!({ "name": field.name, "type": field.kind.to_string() })).collect()
}
