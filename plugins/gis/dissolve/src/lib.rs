//! Merges the features that have equal values in some fields.

use geometry::{GeometryType, GeometryTypes};
use gis_toolkit::groups::{self, GroupTool};
use gis_toolkit::prelude::*;

/// Merges features into one for each group, without the borders between them.
#[derive(Options)]
pub struct Dissolve {
    /// The layer of points, lines or polygons.
    #[option(companions = *INPUT_COMPANIONS, companion_exceptions = INPUT_EXCEPTIONS)]
    #[option(check = "inspect", check_options = [("layer", "layer"), ("crs", "file-crs")])]
    file: InputFileOrFolder,
    /// The result, as .gpkg, .parquet, .fgb, .shp, .gml or .geojson, or as .csv for the table alone.
    #[option(companions = *OUTPUT_COMPANIONS, companion_exceptions = OUTPUT_EXCEPTIONS)]
    out: Output,
    /// A field whose values make the groups. With none, all features are merged into one.
    #[option(field_of = "file")]
    by: Vec<String>,
    /// A field to add up, as FIELD_sum.
    #[option(field_of = "file")]
    sum: Vec<String>,

    /// Read this layer of a GeoPackage or a .zip, or this feature type of a GML file.
    layer: Option<String>,
    /// Use only the features that match this CQL2 text, such as "people > 500".
    r#where: Option<String>,
    /// The coordinate system of --file, where its label is missing or wrong.
    file_crs: Option<String>,
}

impl Tool for Dissolve {
    fn files(&self) -> Files {
        let input = LayerInput::new("file", &self.file).with_layer(&self.layer).with_crs(&self.file_crs);
        Files::new(vec![input.with_filter("--where", &self.r#where)], &self.out)
    }

    fn columns(&self, layers: &[LayerInfo]) -> Result<Columns> {
        let layer = &layers[0];
        let mut columns = Columns::default().inherit_some(layer, &self.keys(layer)?).add("count", FieldKind::Integer);
        for index in layer.find_numbers(&self.sum).context("--sum")? {
            columns = columns.add(format!("{}_sum", layer.fields[index].name), layer.fields[index].kind);
        }
        Ok(columns)
    }

    fn geometry_types(&self, of_input: GeometryTypes) -> GeometryTypes {
        let dimension = of_input.common().and_then(GeometryType::dimension);
        dimension.map_or(of_input, |dimension| GeometryType::of(dimension, true).into())
    }
}

impl GroupTool for Dissolve {
    fn keys(&self, layer: &LayerInfo) -> Result<Vec<usize>> {
        layer.find(&self.by).context("--by")
    }

    fn row(&self, setup: &Setup, mut feature: Record) -> Result<Record> {
        let layer = &setup.layers[0];
        let given = layer.values(&feature.values);
        let keys = self.keys(layer)?.into_iter().map(|index| given[index]);
        let amounts = layer.find(&self.sum)?.into_iter().map(|index| amount(given[index], layer.fields[index].kind));
        let mut values = Values::default();
        keys.chain([Value::Integer(1)])
            .chain(amounts)
            .enumerate()
            .for_each(|(column, value)| values.push(column, value));
        if !setup.writes_geometry {
            feature.geometry.clear();
        }
        feature.geometry.drop_heights();
        feature.geometry.is_multi = true;
        Ok(Record { values, ..feature })
    }

    fn merge(&self, setup: &Setup, rows: Vec<Record>) -> Result<Record> {
        let key_count = self.keys(&setup.layers[0])?.len();
        let mut merged: Vec<_> = rows[0].values.iter().collect();
        for row in &rows[1..] {
            // The count and the sums come last, and none of them is ever null.
            let totals = merged.iter_mut().filter(|(column, _)| *column >= key_count);
            for ((_, total), (_, added)) in totals.zip(row.values.iter().filter(|(column, _)| *column >= key_count)) {
                *total = add(*total, added).context("--sum: a group's total is too large for a 64-bit integer")?;
            }
        }
        let mut values = Values::default();
        merged.into_iter().for_each(|(column, value)| values.push(column, value));
        let geometry = geometry::union(&Vec::from_iter(rows.iter().map(|row| row.geometry.view())))?;
        Ok(Record { geometry, values, ..Record::default() })
    }
}

/// A value that is missing adds nothing.
fn amount(value: Value<'_>, kind: FieldKind) -> Value<'static> {
    match (kind, value.cast(kind)) {
        (_, Some(Value::Integer(number))) => Value::Integer(number),
        (_, Some(Value::Real(number))) if !number.is_nan() => Value::Real(number),
        (FieldKind::Integer, _) => Value::Integer(0),
        _ => Value::Real(0.0),
    }
}

fn add(total: Value<'_>, added: Value<'_>) -> Option<Value<'static>> {
    match (total, added) {
        (Value::Integer(total), Value::Integer(added)) => total.checked_add(added).map(Value::Integer),
        _ => Some(Value::Real(total.as_f64()? + added.as_f64()?)),
    }
}

impl Plugin for Dissolve {
    type Step = Step;

    fn start(&self, task: &Task<Step>) -> Result<()> {
        groups::start(self, task)
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        groups::run(self, step, task)
    }
}

export!(Dissolve);
