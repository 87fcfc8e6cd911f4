//! The choices of `--predicate`: the relations of the `geometry` crate, and a distance on the ground.

use geometry::Predicate as Relation;
use taskbag_sdk::Choice;

const DWITHIN: &str = "dwithin";

#[derive(Clone, Copy, PartialEq)]
pub enum Predicate {
    Relation(Relation),
    Dwithin,
}

impl Predicate {
    /// Whether only the ground that the base feature covers decides it.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Relation(Relation::Intersects | Relation::Within | Relation::Touches))
    }

    pub fn is_disjoint(self) -> bool {
        self == Self::Relation(Relation::Disjoint)
    }
}

impl Choice for Predicate {
    const NAMES: &[&str] = &{
        let (mut names, mut index) = ([DWITHIN; Relation::NAMED.len() + 1], 0);
        while index < Relation::NAMED.len() {
            names[index] = Relation::NAMED[index].0;
            index += 1;
        }
        names
    };

    fn name(&self) -> &'static str {
        let named = Relation::NAMED.into_iter().find(|&(_, relation)| *self == Self::Relation(relation));
        named.map_or(DWITHIN, |(name, _)| name)
    }

    fn from_name(name: &str) -> Option<Self> {
        let named = Relation::NAMED.into_iter().find(|&(own, _)| own == name);
        named.map(|(_, relation)| Self::Relation(relation)).or((name == DWITHIN).then_some(Self::Dwithin))
    }
}
