//! What the engine is asked to do.

use taskbag_clipper::Point;

/// A closed path, which may cross itself. The last point joins the first.
pub type Path = Vec<Point>;

/// What to keep of two areas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// What is in both.
    Intersection,
    /// What is in the first and not the second.
    Difference,
    /// What is in either.
    Union,
}

impl Operation {
    /// Whether a place is kept, given how often the paths of each area wind around it.
    pub(super) fn keeps(self, [first, second]: [i32; 2]) -> bool {
        match self {
            Self::Intersection => first != 0 && second != 0,
            Self::Difference => first != 0 && second == 0,
            Self::Union => first != 0 || second != 0,
        }
    }
}
