//! Recognises shapes that lie on top of one another.
//!
//! Their edges cross about as often as the square of their number, and the general engine finds every crossing.

use taskbag_clipper::Bounds;

use crate::box_tree::BoxTree;

/// The boxes of neighbours that do not overlap seldom lie deeper than this.
const MAX_DEPTH: usize = 12;

/// Whether many of the boxes cover the centre of one.
pub fn has_stack(boxes: &[Bounds]) -> bool {
    boxes.len() > MAX_DEPTH && {
        let tree = BoxTree::new(boxes.to_vec());
        boxes.iter().any(|bounds| tree.find(Bounds::at(bounds.center())).len() > MAX_DEPTH)
    }
}
