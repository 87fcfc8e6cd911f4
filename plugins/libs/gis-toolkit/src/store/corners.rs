//! Boxes in half the bytes.

use taskbag_clipper::Bounds;

/// The minimum x and y and the maximum x and y.
pub type Corners = [f32; 4];

pub fn to_bounds(corners: Corners) -> Bounds {
    let [left, bottom, right, top] = corners.map(f64::from);
    Bounds { min: [left, bottom], max: [right, top] }
}

/// Each side moves outwards, within the range of an `f32`.
pub fn round_outwards(Bounds { min, max }: Bounds) -> Corners {
    let (down, up) = (|value: f64| (value as f32).next_down(), |value: f64| (value as f32).next_up());
    [down(min[0]), down(min[1]), up(max[0]), up(max[1])].map(|value| value.clamp(f32::MIN, f32::MAX))
}

pub fn area(Bounds { min, max }: Bounds) -> f64 {
    (max[0] - min[0]) * (max[1] - min[1])
}
