//! Points, lines and polygons from GML's geometry elements.

use std::f64::consts::TAU;

use crs::{AxisOrder, Crs};
use geometry::{Dimension, Geometry};

use super::coordinates;
use super::elements::{holes, is_positions, part_dimension, shells};
use super::srs::{ShortNameOrder, Srs};
use super::vertex::{NO_HEIGHT, Vertex, check_finite, is_same, push_with_heights};
use crate::error::{REPAIR, ReadError, check_vertices, excerpt};
use crate::read::arc;
use crate::read::sink::Sink;
use crate::xml::tree::Element;

/// Builds geometries, and keeps its working space between them.
pub struct GeometryBuilder {
    short_names: ShortNameOrder,
    /// Whether the caller was told that the layer's axis order is uncertain.
    is_layer_order_uncertain: bool,
    /// The point, line or ring that is being traced, after the earlier rings of its polygon.
    vertices: Vec<Vertex>,
    /// Where it starts in `vertices`.
    path_start: usize,
    path_ends: Vec<usize>,
    numbers: Vec<f64>,
    /// The `srsName` that applies to the positions of the current part, if `has_positions`.
    srs_name: String,
    has_positions: bool,
    /// Whether the current part has a cubic spline.
    has_spline: bool,
    /// What is wrong with the current part, if it has a segment of a kind that is not read.
    unread_segment: Option<String>,
}

impl GeometryBuilder {
    pub fn new(short_names: ShortNameOrder, is_layer_order_uncertain: bool) -> Self {
        let (vertices, path_start, path_ends, numbers, srs_name) = Default::default();
        let (has_positions, has_spline) = (false, false);
        Self {
            short_names,
            is_layer_order_uncertain,
            vertices,
            path_start,
            path_ends,
            numbers,
            srs_name,
            has_positions,
            has_spline,
            unread_segment: None,
        }
    }

    /// Adds the parts in `element` to the sink's feature: those of the `wanted` dimension, and all of a collection.
    pub fn add_parts<'a>(
        &mut self,
        element: Element<'a>,
        wanted: Option<Dimension>,
        outer: &Srs<'a>,
        sink: &mut Sink<'_>,
    ) -> Result<(), ReadError> {
        if element.is_leaf() {
            return Ok(());
        }
        match part_dimension(element) {
            Some(dimension) if wanted.is_none_or(|wanted| wanted == dimension) => {
                self.add_part(element, dimension, outer, sink).map_err(|error| error.or_at(element.offset()))
            }
            _ => {
                let srs = outer.inside(element)?;
                let is_collection = matches!(element.name(), "MultiGeometry" | "GeometryCollection");
                let wanted = wanted.filter(|_| !is_collection);
                let vertices_before = sink.feature.geometry.view().vertex_count();
                element.children().try_for_each(|child| self.add_parts(child, wanted, &srs, sink))?;
                let geometry = &mut sink.feature.geometry;
                geometry.is_multi |=
                    element.name().starts_with("Multi") && geometry.view().vertex_count() > vertices_before;
                Ok(())
            }
        }
    }

    fn add_part<'a>(
        &mut self,
        element: Element<'a>,
        dimension: Dimension,
        outer: &Srs<'a>,
        sink: &mut Sink<'_>,
    ) -> Result<(), ReadError> {
        self.begin_part();
        if dimension == Dimension::Polygon {
            let srs = outer.inside(element)?;
            for (side, ring) in shells(element).chain(holes(element)) {
                self.trace_path(ring, &srs.inside(side)?)?;
                // Holes with no shell make no polygon.
                if self.vertices.is_empty() {
                    break;
                }
            }
        } else {
            self.trace_path(element, outer)?;
        }
        self.end_part(dimension, sink)
    }

    /// Adds an `Envelope` or a `Box` as a rectangle.
    pub fn add_box<'a>(&mut self, element: Element<'a>, outer: &Srs<'a>, sink: &mut Sink<'_>) -> Result<(), ReadError> {
        self.begin_part();
        self.trace_path(element, outer)?;
        let [[x0, y0, _], [x1, y1, _]] = self.vertices[..] else { return Ok(()) };
        self.vertices = Vec::from([[x0, y0], [x1, y0], [x1, y1], [x0, y1]].map(|[x, y]| [x, y, NO_HEIGHT]));
        self.path_ends = vec![self.vertices.len()];
        self.end_part(Dimension::Polygon, sink)
    }

    fn begin_part(&mut self) {
        self.vertices.clear();
        self.path_ends.clear();
        (self.has_positions, self.has_spline, self.unread_segment) = (false, false, None);
    }

    fn end_part(&self, dimension: Dimension, sink: &mut Sink<'_>) -> Result<(), ReadError> {
        match &self.unread_segment {
            Some(problem) if dimension == Dimension::Polygon => return Err(ReadError::new(problem)),
            // Cadastral files mix such lines with their parcels, which must stay readable.
            Some(problem) => {
                sink.warn(format!("some lines were left out, since {problem}"));
                return Ok(());
            }
            None if self.vertices.is_empty() => return Ok(()),
            None => {}
        }
        match (self.has_spline, dimension) {
            (true, Dimension::Polygon) => return Err(ReadError::new(not_read("CubicSpline"))),
            (true, _) => sink.warn("cubic splines were read as straight lines between their points".into()),
            (false, _) => {}
        }
        check_vertices(sink.feature.geometry.view().vertex_count() + self.vertices.len())?;
        let build = |geometry: &mut Geometry| {
            self.push_paths(dimension, geometry);
            Ok(())
        };
        sink.converter.add(&mut sink.feature.geometry, &self.srs_name, |name| self.axis_order(name), build)
    }

    fn trace_path<'a>(&mut self, element: Element<'a>, outer: &Srs<'a>) -> Result<(), ReadError> {
        self.path_start = self.vertices.len();
        self.trace(element, outer)?;
        self.path_ends.push(self.vertices.len());
        Ok(())
    }

    /// Adds what has been traced as one part.
    fn push_paths(&self, dimension: Dimension, geometry: &mut Geometry) {
        let mut start = 0;
        for &end in &self.path_ends {
            let path = &self.vertices[start..end];
            if dimension == Dimension::Polygon && path.iter().all(|[_, _, z]| z.is_nan()) {
                geometry.polygons.push_ring(path.iter().map(|&[x, y, _]| [x, y]));
            } else {
                path.iter().for_each(|&[x, y, z]| geometry.push_vertex(dimension, [x, y], (!z.is_nan()).then_some(z)));
                geometry.end_path(dimension);
            }
            start = end;
        }
        geometry.polygons.end_polygon();
    }

    fn axis_order(&self, srs_name: &str) -> Result<AxisOrder, ReadError> {
        if !self.is_layer_order_uncertain && self.short_names.is_uncertain(srs_name) {
            return Err(ReadError::new(format!(
                "this geometry's srsName {} leaves its axis order open, unlike the first one's; give the axis order",
                excerpt(srs_name)
            )));
        }
        Ok(self.short_names.axis_order(srs_name))
    }

    /// Records the system of some positions. It may be named on any level, but must be the same for a whole part.
    fn note_system(&mut self, srs_name: &str) -> Result<(), ReadError> {
        if !std::mem::replace(&mut self.has_positions, true) {
            srs_name.clone_into(&mut self.srs_name);
            return Ok(());
        }
        let meaning = |name| (Crs::parse(name), self.short_names.axis_order(name));
        if self.srs_name == srs_name || meaning(&self.srs_name) == meaning(srs_name) {
            return Ok(());
        }
        let (first, second) = (excerpt(&self.srs_name), excerpt(srs_name));
        Err(ReadError::new(format!("one line or polygon has positions in {first} and in {second}; {REPAIR}")))
    }

    /// Appends the points of a curve, or of a part of one, to the path.
    fn trace<'a>(&mut self, element: Element<'a>, outer: &Srs<'a>) -> Result<(), ReadError> {
        let first = self.vertices.len();
        let traced = outer.inside(element).and_then(|srs| self.trace_part(element, &srs));
        traced.and_then(|()| check_vertices(self.vertices.len())).map_err(|error| error.or_at(element.offset()))?;
        // Each segment starts with the end of the one before.
        if element.name() != "pos"
            && first > self.path_start
            && self.vertices.get(first).is_some_and(|next| is_same(*next, self.vertices[first - 1]))
        {
            self.vertices.remove(first);
        }
        Ok(())
    }

    fn trace_part<'a>(&mut self, element: Element<'a>, srs: &Srs<'a>) -> Result<(), ReadError> {
        if is_positions(element.name()) {
            self.note_system(&srs.name)?;
        }
        match element.name() {
            "posList" => coordinates::read_list(element, srs.dimension, &mut self.numbers, &mut self.vertices)?,
            "pos" | "lowerCorner" | "upperCorner" => {
                self.vertices.push(coordinates::read_position(element, &mut self.numbers)?)
            }
            "coordinates" => coordinates::read_tuples(element, &mut self.vertices)?,
            "coord" => {
                let number = |axis| coordinates::read_child_number(element, axis);
                let height = element.child("Z").map_or(Ok(NO_HEIGHT), |_| number("Z"))?;
                self.vertices.push([number("X")?, number("Y")?, height]);
            }
            "Arc" | "ArcString" | "Circle" => self.trace_arcs(element, srs)?,
            "ArcByCenterPoint" | "CircleByCenterPoint" => self.trace_around_centre(element, srs)?,
            "OrientableCurve" if element.attribute("orientation")?.as_deref() == Some("-") => {
                let points = self.points_of(element, srs)?;
                self.vertices.extend(points.iter().rev());
            }
            "CubicSpline" => {
                self.has_spline = true;
                element.children().try_for_each(|child| self.trace(child, srs))?;
            }
            name @ ("ArcByBulge" | "ArcStringByBulge" | "BSpline" | "Bezier" | "Clothoid" | "OffsetCurve") => {
                self.unread_segment = Some(not_read(name));
            }
            _ => element.children().try_for_each(|child| self.trace(child, srs))?,
        }
        Ok(())
    }

    /// The points of an element's children, without adding them to the path.
    fn points_of<'a>(&mut self, element: Element<'a>, srs: &Srs<'a>) -> Result<Vec<Vertex>, ReadError> {
        let (path, path_start) = (std::mem::take(&mut self.vertices), std::mem::take(&mut self.path_start));
        element.children().try_for_each(|child| self.trace(child, srs))?;
        self.path_start = path_start;
        Ok(std::mem::replace(&mut self.vertices, path))
    }

    fn trace_arcs<'a>(&mut self, element: Element<'a>, srs: &Srs<'a>) -> Result<(), ReadError> {
        let (controls, first) = (self.points_of(element, srs)?, self.vertices.len());
        if controls.len() < 3 || controls.len().is_multiple_of(2) {
            return Err(ReadError::new(format!("an arc needs 3, 5, 7... positions, not {}; {REPAIR}", controls.len())));
        }
        let divide = if element.name() == "Circle" { arc::circle } else { arc::through };
        self.vertices.push(controls[0]);
        for three in controls.windows(3).step_by(2) {
            let mut points = Vec::new();
            divide([0, 1, 2].map(|index| [three[index][0], three[index][1]]), &mut points);
            push_with_heights(&points, three, &mut self.vertices);
            check_vertices(self.vertices.len())?;
        }
        check_finite(&self.vertices[first..])
    }

    fn trace_around_centre<'a>(&mut self, element: Element<'a>, srs: &Srs<'a>) -> Result<(), ReadError> {
        let [[x, y, height]] = self.points_of(element, srs)?[..] else {
            return Err(ReadError::new(format!("an arc needs one centre; {REPAIR}")));
        };
        let radius = coordinates::read_child_number(element, "radius")?;
        let unit = element.child("radius").map(|radius| radius.attribute("uom")).transpose()?.flatten();
        let in_metres = unit.is_none_or(|unit| matches!(&*unit, "m" | "metre" | "meter") || unit.ends_with("9001"));
        let is_east_first = self.short_names.axis_order(&srs.name) == AxisOrder::EastNorth;
        if !in_metres || !is_east_first || Crs::parse(&srs.name).is_geographic() {
            let problem = "an arc given by its centre is read only in metres, on a grid with easting first; straighten \
                           it with ogr2ogr -nlt CONVERT_TO_LINEAR";
            self.unread_segment = Some(problem.to_owned());
            return Ok(());
        }
        let angle = |name| coordinates::read_child_number(element, name).map(f64::to_radians);
        let (start, end) = match element.name() {
            "CircleByCenterPoint" => (0.0, TAU),
            _ => (angle("startAngle")?, angle("endAngle")?),
        };
        let (first, mut points) = (self.vertices.len(), Vec::new());
        arc::around([x, y], radius, start, end - start, &mut points);
        self.vertices.extend(points.iter().map(|&[x, y]| [x, y, height]));
        check_finite(&self.vertices[first..])
    }
}

fn not_read(segment: &str) -> String {
    format!("{segment} segments are not read; export the layer with straight segments")
}
