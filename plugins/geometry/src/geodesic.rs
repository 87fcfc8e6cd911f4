//! Area on the ellipsoid.

use geographiclib_rs::{Geodesic, PolygonArea, Winding};
use taskbag_clipper::{Point, ShapeRef};

/// The area in square metres on WGS 84 of a shape whose points are longitude and latitude in degrees.
///
/// Edges are geodesics, and each ring encloses the smaller part of the Earth.
pub fn geodesic_area(shape: ShapeRef<'_>) -> f64 {
    let earth = Geodesic::wgs84();
    let area = |ring: &[Point]| {
        let mut polygon = PolygonArea::new(&earth, Winding::CounterClockwise);
        ring.iter().for_each(|&[longitude, latitude]| polygon.add_point(latitude, longitude));
        let (_perimeter, signed_area, _points) = polygon.compute(true);
        signed_area.abs()
    };
    shape.polygons().fold(0.0, |sum, polygon| sum + area(polygon.shell()) - polygon.holes().map(area).sum::<f64>())
}
