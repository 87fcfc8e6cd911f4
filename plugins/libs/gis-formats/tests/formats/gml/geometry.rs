//! The ways that GML spells a geometry.

use std::f64::consts::PI;

use gis_formats::{MemoryFiles, ReadOptions};
use taskbag_clipper::Shape;

use crate::support::*;

fn shape_of(geometry: &str) -> Shape {
    read(with_geometry(geometry)).rows.remove(0).geometry.polygons
}

fn linear(content: &str) -> String {
    polygon("", &format!("<gml:LinearRing>{content}</gml:LinearRing>"))
}

fn curved(segments: &str) -> String {
    let curve = format!("<gml:Curve><gml:segments>{segments}</gml:segments></gml:Curve>");
    polygon("", &format!("<gml:Ring><gml:curveMember>{curve}</gml:curveMember></gml:Ring>"))
}

fn segment(kind: &str, positions: &str) -> String {
    format!("<gml:{kind}><gml:posList>{positions}</gml:posList></gml:{kind}>")
}

#[test]
fn every_spelling_of_positions_gives_the_same_ring() {
    let corners = [(0, 0), (4, 0), (4, 2), (0, 2), (0, 0)];
    let spellings = [
        "<gml:posList>0 0 4 0 4 2 0 2</gml:posList>",
        "<gml:posList>\r\n\t0.0  +0 4. 0e0\n.4E1 2.000 0 <!-- 9 --> <![CDATA[2]]> 0 &#48; </gml:posList>",
        "<gml:posList srsDimension='3'>0 0 9 4 0 9 4 2 9 0 2 9</gml:posList>",
        "<gml:posList dimension='3'>0 0 9 4 0 9 4 2 9 0 2 9</gml:posList>",
        "<gml:posList count='4'>0 0 9 4 0 9 4 2 9 0 2 9</gml:posList>",
        "<gml:posList>0 0 9 4 0 9 4 2 9 0 2 9 0 0 9</gml:posList>",
        "<gml:coordinates>0,0 4,0,7 4, 2\n0 ,2 0,0</gml:coordinates>",
        "<gml:coordinates decimal=',' cs=';' ts='|'>0,0;0|4,0;0|4;2,0| 0;2</gml:coordinates>",
        "<gml:coordinates cs=' ' ts=','>0 0, 4 0, 4  2,0 2</gml:coordinates>",
        &corners.map(|(x, y)| format!("<gml:pos>{x} {y} 5</gml:pos>")).concat(),
        &corners.map(|(x, y)| format!("<gml:coord><gml:X>{x}</gml:X><gml:Y> {y} </gml:Y></gml:coord>")).concat(),
    ];
    for spelling in spellings {
        assert_eq!(shape_of(&linear(spelling)), rectangle(), "{spelling}");
    }
}

#[test]
fn surfaces_patches_and_collections_give_their_polygons() {
    let (shell, hole) = (ring(RECTANGLE), ring("1 1 2 1 2 1.5 1 1.5"));
    let sides = format!("<gml:exterior>{shell}</gml:exterior><gml:interior>{hole}</gml:interior>");
    let old_sides = sides.replace("exterior", "outerBoundaryIs").replace("interior", "innerBoundaryIs");
    for geometry in [
        nested("MultiPolygon/polygonMember/Polygon", &old_sides),
        nested("MultiSurface/surfaceMembers/Surface/patches/PolygonPatch", &sides),
        nested("MultiGeometry/geometryMember/CompositeSurface/surfaceMember/Polygon", &sides),
        nested("Solid/exterior/Shell/surfaceMember/Polygon", &sides),
        format!("<t:Area>{sides}</t:Area>"),
    ] {
        let table = read(with_geometry(&geometry));
        assert_eq!((table.areas(), table.fields), (vec![7.5], vec![]), "{geometry}");
    }
}

#[test]
fn a_ring_of_curves_joins_them_in_their_orientation() {
    let back = format!("<gml:baseCurve>{}</gml:baseCurve>", segment("LineString", "0 0 0 2 4 2"));
    let members = [
        segment("LineString", "0 0 4 0 4 2"),
        format!("<gml:OrientableCurve orientation='-'>{back}</gml:OrientableCurve>"),
    ];
    let members = members.map(|curve| format!("<gml:curveMember>{curve}</gml:curveMember>")).concat();
    assert_eq!(shape_of(&polygon("", &format!("<gml:Ring>{members}</gml:Ring>"))), rectangle());
}

#[test]
fn arcs_and_circles_keep_their_area() {
    let by_centre =
        "<gml:CircleByCenterPoint><gml:pos>5 5</gml:pos><gml:radius uom='m'>1</gml:radius></gml:CircleByCenterPoint>";
    for (segments, area) in [
        (segment("Arc", "1 0 0 1 -1 0") + &segment("LineStringSegment", "-1 0 1 0"), PI / 2.0),
        (segment("Arc", "1 0 -1 0 0 1") + &segment("LineStringSegment", "0 1 0 0 1 0"), PI * 0.75),
        (segment("ArcString", "1 0 0 -1 -1 0 0 1 1 0"), PI),
        (segment("Circle", "1 0 0 1 -1 0"), PI),
        (segment("Arc", "1 0 -1 0 1 0"), PI),
        (by_centre.to_owned(), PI),
        (segment("Arc", "0 0 2 0 4 0") + &segment("LineStringSegment", "4 0 4 2 0 2"), 8.0),
    ] {
        let found = shape_of(&curved(&segments)).area();
        assert!((found / area - 1.0).abs() < 1e-4, "{found} from {segments}");
    }
}

#[test]
fn neighbours_get_the_same_vertices_along_a_shared_arc() {
    let mut forwards = shape_of(&curved(&segment("Arc", "10.1 3.3 7.7 9.2 1.3 8.9")));
    forwards.points_mut().reverse();
    assert_eq!(forwards, shape_of(&curved(&segment("Arc", "1.3 8.9 7.7 9.2 10.1 3.3"))));
}

/// `content` inside elements with the names in `path`.
fn nested(path: &str, content: &str) -> String {
    path.rsplit('/').fold(content.to_owned(), |inner, name| format!("<gml:{name}>{inner}</gml:{name}>"))
}

#[test]
fn every_form_of_point_and_line_is_read() {
    let (point, line) = (nested("Point/pos", "1 2"), segment("LineString", "0 0 1 1"));
    let reversed = format!("<gml:OrientableCurve orientation='-'>{}</gml:OrientableCurve>", nested("baseCurve", &line));
    let two_segments = segment("LineStringSegment", "0 0 1 1") + &segment("GeodesicString", "1 1 2 0");
    let triangle = polygon("", &ring("0 0 1 0 1 1"));
    for (geometry, expected) in [
        (point.clone(), "Point 1 2"),
        (nested("Point/pos", "1 2 3"), "Point 1 2 3"),
        (nested("Point/coordinates", "1,2,3"), "Point 1 2 3"),
        (nested("Point/coord", &(nested("X", "1") + &nested("Y", "2") + &nested("Z", "3"))), "Point 1 2 3"),
        (format!("<t:ElevatedPoint>{}</t:ElevatedPoint>", nested("pos", "1 2")), "Point 1 2"),
        (nested("MultiPoint/pointMember", &point), "MultiPoint 1 2"),
        (nested("MultiPoint/pointMembers", &point.repeat(2)), "MultiPoint 1 2 | 1 2"),
        (line.clone(), "LineString 0 0, 1 1"),
        (nested("LineString/coordinates", "0,0,5 1,1,6 0,0,7"), "LineString 0 0 5, 1 1 6, 0 0 7"),
        (line.replace("List>0 0 1 1", "List srsDimension='3'>0 0 1 0 0 2"), "LineString 0 0 1, 0 0 2"),
        (nested("Curve/segments", &two_segments), "LineString 0 0, 1 1, 2 0"),
        (
            nested("CompositeCurve", &(nested("curveMember", &line) + &nested("curveMember", &reversed))),
            "LineString 0 0, 1 1, 0 0",
        ),
        (nested("MultiLineString/lineStringMember", &line), "MultiLineString 0 0, 1 1"),
        (nested("MultiCurve/curveMembers", &(line.clone() + &reversed)), "MultiLineString 0 0, 1 1 | 1 1, 0 0"),
        (polygon("srsDimension='3'", &ring("0 0 1 1 0 2 1 1 3 0 0 1")), "Polygon 0 0 1, 1 0 2, 1 1 3"),
        (nested("Box/coordinates", "0,0 2,1"), "Polygon 0 0, 2 0, 2 1, 0 1"),
        (
            nested("MultiGeometry/geometryMembers", &(triangle + &line + &point)),
            "GeometryCollection 1 2 | 0 0, 1 1 | 0 0, 1 0, 1 1",
        ),
    ] {
        let table = read(with_geometry(&geometry));
        assert_eq!(
            (table.geometries(), table.fields, table.warnings),
            (vec![expected.into()], vec![], vec![]),
            "{geometry}"
        );
    }
}

#[test]
fn a_curved_line_has_heights_all_along_and_a_spline_is_reported() {
    let arc = nested("Curve/segments", &segment("Arc", "1 0 0 0 1 90 -1 0 180"))
        .replace("<gml:Arc", "<gml:Arc srsDimension='3'");
    let geometry = read(with_geometry(&arc)).rows.remove(0).geometry;
    assert!(geometry.heights[1].len() > 180);
    for ([x, y], height) in geometry.lines.view().points.iter().zip(&geometry.heights[1]) {
        assert!((y.atan2(*x).to_degrees() - height).abs() < 1e-6, "{x} {y} {height}");
    }
    let spline = segment("CubicSpline", "0 0 1 1 2 0");
    let table = read(with_geometry(&nested("Curve/segments", &spline)));
    assert!(table.geometries() == ["LineString 0 0, 1 1, 2 0"] && table.warnings[0].contains("cubic splines"));
    assert_refused(with_geometry(&curved(&spline)), "CubicSpline segments are not read");
}

#[test]
fn a_line_with_a_segment_that_is_not_read_is_left_out_with_a_warning() {
    let segments = segment("LineStringSegment", "0 0 1 1") + &segment("Bezier", "1 1 2 2 3 1");
    let line = format!("<t:course>{}</t:course><t:name>Ash</t:name>", nested("Curve/segments", &segments));
    let table = read(collection(&[&line, &outline()]));
    assert_eq!(table.geometries(), ["null", "Polygon 0 0, 4 0, 4 2, 0 2"]);
    assert_eq!(table.rows[0].pairs(), [("name", "Ash")]);
    assert!(table.warnings[0].contains("lines were left out, since Bezier segments"), "{:?}", table.warnings);
}

#[test]
fn the_highest_dimension_is_read_and_a_feature_with_none_keeps_its_values() {
    let point = "<t:label><gml:Point><gml:pos>1 1</gml:pos></gml:Point></t:label>";
    let line = format!("<t:course>{}</t:course>", segment("LineString", "0 0 1 1"));
    let empty = format!("<t:outline>{}</t:outline>", polygon("", &ring("")));
    let bare = "<t:outline/><t:name>Ash</t:name>";
    let table =
        read(collection(&[&format!("{point}{}{line}", outline()), &format!("{point}{line}"), point, &empty, bare]));
    assert_eq!(table.geometries(), ["Polygon 0 0, 4 0, 4 2, 0 2", "LineString 0 0, 1 1", "Point 1 1", "null", "null"]);
    assert_eq!((table.rows[4].pairs(), table.rows[4].skipped), (vec![("name", "Ash")], None));
}

#[test]
fn a_second_polygon_property_is_reported_and_can_be_chosen() {
    let roof = format!("<t:roof>{}</t:roof>", polygon("", &ring("0 0 1 0 1 1 0 1")));
    let files = MemoryFiles::new("layer", collection(&[outline() + &roof]));
    let table = read_files(&files).unwrap();
    assert_eq!(table.areas(), [8.0]);
    assert!(table.warnings[0].contains("in roof, which were not"));
    let choose =
        |name: &str| read_with(&files, &ReadOptions { geometry_property: Some(name.into()), ..Default::default() });
    assert_eq!(choose("roof").unwrap().areas(), [1.0]);
    assert_error(choose("floor"), "choose one of: outline, roof");
}

#[test]
fn bad_positions_are_refused_with_their_place() {
    for (geometry, message) in [
        (polygon("", &ring("0 0 4 0 4")), "layer: line 2, column 95: 5 numbers do not make positions of 2"),
        (polygon("", &ring("0 0 4,5 0 4 2")), "\"4,5\" is not a finite number"),
        (polygon("", &ring("0 0 NaN 0 4 2")), "\"NaN\" is not a finite number"),
        (polygon("srsDimension='0'", &ring(RECTANGLE)), "is not 2, 3 or 4"),
        (linear("<gml:coordinates>0,5,0,5 4,0 4,2</gml:coordinates>"), "\"0,5,0,5\" needs two or three numbers"),
        (curved(&segment("Arc", "0 0 1 1")), "an arc needs 3"),
        (curved(&segment("Bezier", RECTANGLE)), "Bezier segments are not read"),
        (curved(&segment("ArcString", &("1 0 -1 0 ".repeat(50_000) + "1 0"))), "over 16000000 vertices"),
    ] {
        let files = MemoryFiles::new("layer", with_geometry(&geometry));
        let error = read_in_spans(&files, &ReadOptions::default(), u64::MAX).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
