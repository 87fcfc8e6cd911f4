//! GML 3.2 and its schema, laid out so that GDAL reads the types from the schema.

use geometry::GeometryTypes;
use taskbag_sdk::{Blob, Result, anyhow};

use super::geometry::{GeometryWriter, property_type};
use crate::model::field::{Field, FieldKind};
use crate::model::schema::Schema;
use crate::write::names::NameRules;
use crate::write::part::{Part, Row, Totals, Written};
use crate::write::text::{self, TextFormat, put, spelling, warn_about_kinds};
use crate::write::traits::{FormatWriter, PartEncoder};

const NAMESPACE: &str = "urn:taskbag:features:1";
const GEOMETRY: &str = "geometryProperty";
/// GDAL calls a layer 3D if it finds a height this near the start of the file.
const GDAL_OPENING_BYTES: usize = 4096;
/// GDAL ignores letter case, and has a column of its own for the id.
const NAMES: NameRules = NameRules {
    reserved: &[GEOMETRY, "gml_id", "boundedBy", "featureMember", "featureMembers"],
    max_bytes: usize::MAX,
    ignores_case: true,
    clean: xml_name,
};

pub struct GmlWriter {
    /// The file's name without its extension.
    stem: String,
    feature_type: String,
    /// The fields, under names that XML allows.
    fields: Vec<Field>,
    empty_types: GeometryTypes,
    geometries: GeometryWriter,
}

impl GmlWriter {
    pub fn new(stem: &str, schema: &Schema) -> Self {
        let names = NAMES.apply(&schema.fields);
        let is_reserved =
            stem.ends_with("FeatureCollection") || matches!(stem, "Tuple" | "FeatureId" | "GmlObjectId" | "boundedBy");
        Self {
            stem: stem.to_owned(),
            feature_type: xml_name(stem) + if is_reserved { "_" } else { "" },
            fields: names.into_iter().zip(&schema.fields).map(|(name, field)| Field::new(name, field.kind)).collect(),
            empty_types: schema.geometry_types,
            geometries: GeometryWriter::new(schema.crs.as_ref()),
        }
    }

    fn opening(&self) -> String {
        let encode = |byte: u8| match byte {
            b'.' | b'-' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        };
        let schema: String = self.stem.bytes().map(encode).collect();
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<tb:FeatureCollection gml:id="collection" xmlns:tb="{NAMESPACE}" xmlns:gml="http://www.opengis.net/gml/3.2"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="{NAMESPACE} {schema}.xsd">
"#
        )
    }

    fn schema(&self, types: GeometryTypes) -> String {
        let declare = |Field { name, kind }: &Field| {
            let kind = match kind {
                FieldKind::Boolean => "boolean",
                FieldKind::Integer => "long",
                FieldKind::Real => "double",
                FieldKind::Date => "date",
                FieldKind::DateTime | FieldKind::ZonedDateTime => "dateTime",
                FieldKind::Text | FieldKind::Json | FieldKind::Binary => "string",
            };
            format!("\n          <xs:element name=\"{name}\" type=\"xs:{kind}\" nillable=\"true\" minOccurs=\"0\"/>")
        };
        let (geometry_type, restriction) = property_type(if types.is_empty() { self.empty_types } else { types });
        format!(
            include_str!("template.xsd"),
            namespace = NAMESPACE,
            feature_type = self.feature_type,
            geometry = GEOMETRY,
            geometry_type = geometry_type,
            restriction = restriction,
            fields = self.fields.iter().map(declare).collect::<String>(),
        )
    }
}

impl FormatWriter for GmlWriter {
    fn field_names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name.clone()).collect()
    }

    fn keeps_spelling(&self) -> bool {
        true
    }

    fn encoder(&self) -> Result<Box<dyn PartEncoder + '_>> {
        Ok(text::encoder(self))
    }

    fn assemble(&self, parts: &[Part]) -> Result<Written> {
        let (totals, mut head) = (Totals::of(parts), self.opening().into_bytes());
        self.geometries.bounds(&mut head, totals.extent.bounds());
        if totals.geometry_types.has_heights() && totals.geometry_types.iter().count() > 1 {
            // GeoPandas cannot open a layer that GDAL calls mixed and 3D. Either still reads each feature's heights.
            head.resize(head.len().max(GDAL_OPENING_BYTES), b' ');
        }
        Ok(Written {
            main: text::join(&head, parts, self.separator(), "</tb:FeatureCollection>\n")?,
            companions: vec![("xsd", Blob::new(self.schema(totals.geometry_types)))],
            warnings: warn_about_kinds(&self.fields, &[FieldKind::Binary]),
        })
    }
}

impl TextFormat for GmlWriter {
    fn separator(&self) -> &'static str {
        ""
    }

    fn feature(&self, out: &mut Vec<u8>, row: &Row<'_>) -> Result<()> {
        let id: String = row.id.chars().map(name_character).collect();
        put(out, ["<tb:featureMember><tb:", &self.feature_type]);
        if !id.is_empty() {
            put(out, [" gml:id=\"f", &id, "\""]);
        }
        out.push(b'>');
        if let Some(kind) = row.geometry.geometry_type() {
            put(out, ["<tb:", GEOMETRY, ">"]);
            self.geometries.geometry(out, &id, row.geometry, kind);
            put(out, ["</tb:", GEOMETRY, ">"]);
        }
        for (Field { name, kind }, value) in self.fields.iter().zip(row.values) {
            let Some(text) = spelling(*value, *kind) else { continue };
            // XML Schema has its own spelling of infinity.
            let text = match (kind, &*text) {
                (FieldKind::Real, "Infinity") => "INF",
                (FieldKind::Real, "-Infinity") => "-INF",
                (_, text) => text,
            };
            put(out, ["<tb:", name, ">"]);
            escape(out, text).map_err(|character| {
                anyhow!(
                    "a value of {name} holds {character:?}, which XML forbids; write GeoJSON, or leave the field out"
                )
            })?;
            put(out, ["</tb:", name, ">"]);
        }
        put(out, ["</tb:", &self.feature_type, "></tb:featureMember>\n"]);
        Ok(())
    }
}

fn xml_name(name: &str) -> String {
    let name: String = name.chars().map(name_character).collect();
    if name.starts_with(|first: char| first.is_alphabetic() || first == '_') { name } else { format!("_{name}") }
}

/// The character if every XML parser allows it in a name, or else an underscore.
fn name_character(character: char) -> char {
    let is_letter = character.is_alphabetic() && matches!(character, '\u{C0}'..='\u{1FFF}' | '\u{3041}'..='\u{D7A3}');
    if character.is_ascii_alphanumeric() || matches!(character, '.' | '-') || is_letter { character } else { '_' }
}

/// Fails with a character that XML cannot hold in any form.
fn escape(out: &mut Vec<u8>, text: &str) -> Result<(), char> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'<' | b'>' | b'&')) {
        put(out, [text]);
        return Ok(());
    }
    for character in text.chars() {
        match character {
            '<' => put(out, ["&lt;"]),
            '>' => put(out, ["&gt;"]),
            '&' => put(out, ["&amp;"]),
            // A parser would turn it into a line feed.
            '\r' => put(out, ["&#13;"]),
            '\t' | '\n' | ' '..='\x7F' => out.push(character as u8),
            '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => return Err(character),
            _ => put(out, [character.encode_utf8(&mut [0; 4])]),
        }
    }
    Ok(())
}
