//! Writes a file in parts that separate tasks make, and joins them.

use std::borrow::Cow;

use geometry::GeometryRef;
use taskbag_sdk::{Context, Result, ensure};

use super::format::OutputFormat;
use super::names::Renamed;
use super::part::{Details, Part, Row, Totals, Written};
use super::traits::{FormatWriter, PartEncoder};
use crate::error::excerpt;
use crate::format::layer_name;
use crate::model::field::{Field, FieldKind};
use crate::model::schema::Schema;
use crate::model::value::Value;

/// Writes one file. Writers made from the same arguments, in any tasks, write parts that fit together.
///
/// 1. Many tasks each write a [`part`](Self::part).
/// 2. One task gives all parts to [`plan`](Self::plan).
/// 3. If that returns any placements, a task for each calls [`place`](Self::place), whose result replaces the part.
/// 4. One task gives all parts to [`assemble`](Self::assemble).
///
/// [`finish`](Self::finish) does the last three in one task.
///
/// ```
/// use geometry::GeometryRef;
/// use gis_formats::{Field, FieldKind, LayerWriter, Schema, Value};
///
/// let schema = Schema { fields: vec![Field::new("beds", FieldKind::Integer)], ..Schema::default() };
/// let writer = LayerWriter::new("shelters.gml", &schema)?;
/// let mut part = writer.part()?;
/// part.write("1", GeometryRef { points: &[[3.0, 4.0]], ..GeometryRef::default() }, &[Value::Integer(120)])?;
/// let written = writer.finish(vec![part.finish()?])?;
/// assert!(String::from_utf8(written.main.read()?)?.contains("<gml:pos>3 4</gml:pos>"));
/// # Ok::<(), taskbag_sdk::Error>(())
/// ```
pub struct LayerWriter {
    file_name: String,
    fields: Vec<Field>,
    format: Box<dyn FormatWriter>,
}

impl LayerWriter {
    /// A writer in the format that the name's extension asks for. It never reprojects.
    ///
    /// GeoJSON needs WGS 84, or another system with an EPSG code, which it names in a `crs` member.
    pub fn new(file_name: &str, schema: &Schema) -> Result<Self> {
        let format =
            OutputFormat::of(file_name)?.writer(layer_name(file_name), schema).with_context(|| file_name.to_owned())?;
        Ok(Self { file_name: file_name.to_owned(), fields: schema.fields.clone(), format })
    }

    /// The fields whose names the format cannot keep.
    pub fn renamed(&self) -> Vec<Renamed> {
        let pairs = self.fields.iter().zip(self.format.field_names());
        let changed = pairs.filter(|(field, name)| field.name != *name);
        changed.map(|(field, to)| Renamed { from: field.name.clone(), to }).collect()
    }

    /// Starts a part.
    pub fn part(&self) -> Result<PartWriter<'_>> {
        let encoder = self.named(self.format.encoder())?;
        Ok(PartWriter { layer: self, encoder, totals: Totals::default() })
    }

    /// The parts that must be rewritten before they are joined: the index of each, and what to give [`Self::place`].
    pub fn plan(&self, parts: &[Part]) -> Result<Vec<(usize, Details)>> {
        let placements = self.named(self.format.plan(&filled(parts)))?;
        let indices = (0..parts.len()).filter(|&index| parts[index].totals.features > 0);
        Ok(indices.zip(placements).collect())
    }

    /// Rewrites a part for its place in the file.
    pub fn place(&self, part: &Part, placement: &Details) -> Result<Part> {
        Ok(Part { totals: part.totals, content: self.named(self.format.place(part, placement))? })
    }

    /// Joins the parts in order, without copying them.
    pub fn assemble(&self, parts: &[Part]) -> Result<Written> {
        let mut written = self.named(self.format.assemble(&filled(parts)))?;
        written.warnings.iter_mut().for_each(|warning| *warning = format!("{}: {warning}", self.file_name));
        Ok(written)
    }

    /// Plans, places and assembles the parts in this task.
    pub fn finish(&self, mut parts: Vec<Part>) -> Result<Written> {
        for (index, placement) in self.plan(&parts)? {
            parts[index] = self.place(&parts[index], &placement)?;
        }
        self.assemble(&parts)
    }

    fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.with_context(|| self.file_name.clone())
    }
}

fn filled(parts: &[Part]) -> Vec<Part> {
    parts.iter().filter(|part| part.totals.features > 0).cloned().collect()
}

/// Writes the features of one part, in bounded memory.
pub struct PartWriter<'a> {
    layer: &'a LayerWriter,
    encoder: Box<dyn PartEncoder + 'a>,
    totals: Totals,
}

impl PartWriter<'_> {
    /// Adds a feature, with one value for each field. A value may be the text that spells it.
    ///
    /// GML and GeoJSON store `id` unless it is empty, and errors name the feature by it. For GML it must be unique in
    /// the file, and made of letters, digits, points and hyphens.
    pub fn write(&mut self, id: &str, geometry: GeometryRef<'_>, values: &[Value<'_>]) -> Result<()> {
        let row = Row { id, geometry, bounds: geometry.bounds(), values };
        self.encode(&row).with_context(|| match id {
            "" => self.layer.file_name.clone(),
            _ => format!("{}: feature {id}", self.layer.file_name),
        })?;
        self.totals.add(&row);
        Ok(())
    }

    fn encode(&mut self, row: &Row<'_>) -> Result<()> {
        let fields = &self.layer.fields;
        ensure!(row.values.len() == fields.len(), "{} values were given for {} fields", row.values.len(), fields.len());
        let pairs = || row.values.iter().zip(fields);
        if pairs().all(|(value, field)| value.is_of(field.kind)) || self.layer.format.keeps_spelling() {
            return self.encoder.write(row);
        }
        // A field that mixes kinds is text, so its numbers and dates must be spelled.
        let is_spelled = |value: &Value<'_>, field: &Field| field.kind == FieldKind::Text && !value.is_of(field.kind);
        let texts: Vec<Cow<'_, str>> =
            pairs().filter(|(value, field)| is_spelled(value, field)).map(|(value, _)| value.to_text()).collect();
        let mut texts = texts.iter().map(|text| Value::Text(text));
        let mut values = Vec::with_capacity(fields.len());
        for (value, field) in pairs() {
            let cast = if is_spelled(value, field) { texts.next() } else { value.cast(field.kind) };
            values.push(cast.with_context(|| {
                format!("{} is not a value for the {} field {}", excerpt(&value.to_text()), field.kind, field.name)
            })?);
        }
        self.encoder.write(&Row { values: &values, ..*row })
    }

    /// What has been written so far.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// Ends the part.
    pub fn finish(self) -> Result<Part> {
        if self.totals.features == 0 {
            return Ok(Part::default());
        }
        Ok(Part { totals: self.totals, content: self.layer.named(self.encoder.finish())? })
    }
}
