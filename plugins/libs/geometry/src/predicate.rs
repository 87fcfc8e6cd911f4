//! The named spatial relations, for two areas.

use std::ops::ControlFlow;

use taskbag_clipper::{Bounds, Point};

use crate::node::Side;
use crate::prepared::Prepared;
use crate::segment::{Contact, Segment, passes_through};

/// A relation between a first shape and a second, as the OGC defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    /// They share a point.
    Intersects,
    /// No point of the second is outside the first, and their interiors meet.
    Contains,
    /// No point of the first is outside the second, and their interiors meet.
    Within,
    /// No point of the second is outside the first.
    Covers,
    /// They share a point, but their interiors do not meet.
    Touches,
    /// They and what they share have one dimension, and neither covers the other.
    Overlaps,
    /// The one of lower dimension is partly inside the other and partly outside, or two lines meet only at points.
    Crosses,
    /// They cover the same points, whatever their vertices.
    Equals,
    /// They share no point.
    Disjoint,
}

impl Predicate {
    /// Each relation, after its usual name.
    pub const NAMED: [(&str, Self); 9] = [
        ("intersects", Self::Intersects),
        ("contains", Self::Contains),
        ("within", Self::Within),
        ("covers", Self::Covers),
        ("touches", Self::Touches),
        ("overlaps", Self::Overlaps),
        ("crosses", Self::Crosses),
        ("equals", Self::Equals),
        ("disjoint", Self::Disjoint),
    ];

    /// Whether the relation holds between two valid shapes, decided exactly. An empty shape is disjoint from all.
    pub fn holds(self, first: &Prepared<'_>, second: &Prepared<'_>) -> bool {
        let (a, b) = (first.bounds(), second.bounds());
        let relation = |is_enough: fn(Relation) -> bool| Relation::gather(first, second, is_enough);
        match self {
            Self::Intersects => relation(Relation::share_a_point).share_a_point(),
            Self::Disjoint => !Self::Intersects.holds(first, second),
            Self::Contains | Self::Covers => {
                a.contains(b)
                    && matches!(
                        relation(|so_far| so_far.own_area[1]),
                        Relation { shared_area: true, own_area: [_, false], .. }
                    )
            }
            Self::Within => Self::Contains.holds(second, first),
            Self::Touches => {
                matches!(
                    relation(|so_far| so_far.shared_area),
                    Relation { shared_area: false, boundaries_meet: true, .. }
                )
            }
            Self::Overlaps => relation(Relation::overlap).overlap(),
            Self::Crosses => false,
            Self::Equals => {
                a == b
                    && matches!(
                        relation(|so_far| so_far.own_area != [false; 2]),
                        Relation { shared_area: true, own_area: [false, false], .. }
                    )
            }
        }
    }
}

/// Whether two valid shapes share any area, decided exactly.
pub fn interiors_meet(first: &Prepared<'_>, second: &Prepared<'_>) -> bool {
    Relation::gather(first, second, |so_far| so_far.shared_area).shared_area
}

/// What has been found out about two shapes. Each fact starts false and can only become true.
#[derive(Clone, Copy, Default)]
struct Relation {
    boundaries_meet: bool,
    shared_area: bool,
    /// Whether each shape has area outside the other.
    own_area: [bool; 2],
}

impl Relation {
    fn share_a_point(self) -> bool {
        self.boundaries_meet || self.shared_area
    }

    fn overlap(self) -> bool {
        self.shared_area && self.own_area == [true; 2]
    }

    /// Compares the shapes until everything is known, or `is_enough` accepts what was found so far.
    fn gather(first: &Prepared<'_>, second: &Prepared<'_>, is_enough: fn(Self) -> bool) -> Self {
        let shapes = [first, second];
        let extends_beyond = |own: usize| !shapes[1 - own].bounds().contains(shapes[own].bounds());
        let mut relation = Self { own_area: [extends_beyond(0), extends_beyond(1)], ..Self::default() };
        if !first.bounds().intersects(second.bounds()) {
            return relation;
        }
        let progress = |relation| if is_enough(relation) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let contacts = first.ring_pairs(second, |a, b| {
            let (a, b) = (&first.rings()[a], &second.rings()[b]);
            a.contacts(b, |of_a, of_b, contact| {
                relation.note_contact(shapes, [a.edge(of_a), b.edge(of_b)], contact);
                progress(relation)
            })
        });
        if contacts.is_continue() {
            // A ring that meets no edge is inside the other shape if its first point is.
            _ = (0..2).try_for_each(|own| {
                shapes[own].ring_tree().search(shapes[1 - own].bounds(), |ring| {
                    relation.note_vertex(own, shapes[own].rings()[ring].points()[0], shapes[1 - own]);
                    progress(relation)
                })
            });
        }
        relation
    }

    fn note_contact(&mut self, shapes: [&Prepared<'_>; 2], edges: [Segment; 2], contact: Contact) {
        self.boundaries_meet = true;
        match contact {
            Contact::Touch(at) => self.note_node(shapes, at),
            Contact::Overlap(from, to) => [from, to].into_iter().for_each(|at| self.note_node(shapes, at)),
            // If another ring has a vertex on the crossing, that point is handled when it is found as a touch.
            Contact::Cross if shapes.iter().any(|shape| has_vertex_on(shape, edges)) => {}
            Contact::Cross => (self.shared_area, self.own_area) = (true, [true; 2]),
        }
    }

    fn note_node(&mut self, shapes: [&Prepared<'_>; 2], at: Point) {
        let nodes = shapes.map(|shape| shape.node_at(at));
        for own in 0..2 {
            for edge in &nodes[own].edges {
                match nodes[1 - own].side_of(edge.towards) {
                    Some(Side::Along { is_outgoing }) if is_outgoing == edge.is_outgoing => self.shared_area = true,
                    Some(Side::Along { .. }) => self.own_area = [true; 2],
                    side => self.note_boundary(own, side == Some(Side::Left)),
                }
            }
        }
    }

    fn note_vertex(&mut self, own: usize, vertex: Point, other: &Prepared<'_>) {
        if other.node_at(vertex).edges.is_empty() {
            self.note_boundary(own, other.surrounds(vertex));
        }
    }

    /// Records that part of one shape's boundary is inside or outside the other. It has its own shape on one side only.
    fn note_boundary(&mut self, own: usize, is_inside_other: bool) {
        self.shared_area |= is_inside_other;
        self.own_area[if is_inside_other { 1 - own } else { own }] = true;
    }
}

fn has_vertex_on(shape: &Prepared<'_>, edges: [Segment; 2]) -> bool {
    if shape.rings().len() == 1 {
        return false;
    }
    let window = Bounds::of(&edges[0]).intersection(Bounds::of(&edges[1]));
    let mut found = false;
    shape.ring_tree().for_each(window, |ring| {
        let is_on_both = |vertex| edges.iter().all(|&edge| passes_through(edge, vertex));
        shape.rings()[ring].for_each_edge(window, |[start, _]| found |= is_on_both(start));
    });
    found
}
