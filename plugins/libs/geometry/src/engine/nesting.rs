//! Assigns each hole to its shell.

use taskbag_clipper::{Bounds, Shape, signed_area};

use crate::box_tree::BoxTree;
use crate::ring::{Ring, is_anticlockwise};

/// Groups separate rings into polygons. Shells run anticlockwise and holes clockwise. Returns `None` if a hole has
/// no shell.
pub fn nest(loose: Shape) -> Option<Shape> {
    if loose.view().rings().all(is_anticlockwise) {
        return Some(loose);
    }
    let (shells, holes): (Vec<_>, Vec<_>) = loose.view().rings().partition(|ring| is_anticlockwise(ring));
    let indexed: Vec<_> = shells.iter().map(|shell| (Ring::shell(shell), signed_area(shell))).collect();
    let tree = BoxTree::new(indexed.iter().map(|(shell, _)| shell.bounds()).collect());
    let mut polygons: Vec<_> = shells.into_iter().map(|shell| vec![shell]).collect();
    for hole in holes {
        let bounds = Bounds::of(hole);
        let mut around = tree.find(bounds);
        around.retain(|&shell| indexed[shell].0.bounds().contains(bounds));
        if around.len() > 1 {
            let hole = Ring::shell(hole);
            around.retain(|&shell| indexed[shell].0.surrounds(&hole));
        }
        let innermost = around.into_iter().min_by(|&a, &b| indexed[a].1.total_cmp(&indexed[b].1))?;
        polygons[innermost].push(hole);
    }
    Some(Shape::from_polygons(polygons.iter().map(|rings| rings.iter().map(|ring| ring.iter().copied()))))
}
