//! A file's schema as a tree of lists, maps and structs, whose leaves are its columns.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::pages::Levels;
use super::scalar::Scalar;

pub struct Node {
    pub name: String,
    pub is_repeated: bool,
    /// An entry has at least this definition level where the node is present, and exactly this repetition level where
    /// it repeats.
    pub levels: Levels,
    /// The indices of the columns below it. There is at least one.
    pub columns: Range<usize>,
    pub shape: Shape,
}

pub enum Shape {
    Leaf(Scalar),
    Struct(Vec<Node>),
    /// A group that only holds the one node below it, as Parquet's lists and maps have.
    Wrapper(Box<Node>),
    /// The key and the value of a map's entry.
    Entry(Box<[Node; 2]>),
}

/// The nodes at the top of a schema, whose depth has been checked with its footer.
pub fn roots(schema: &SchemaDescriptor) -> Vec<Node> {
    Builder { schema, next_column: 0 }.children(schema.root_schema(), Levels { repetition: 0, definition: 0 })
}

struct Builder<'a> {
    schema: &'a SchemaDescriptor,
    next_column: usize,
}

impl Builder<'_> {
    fn children(&mut self, group: &Type, above: Levels) -> Vec<Node> {
        let mut nodes = Vec::new();
        for field in group.get_fields() {
            let info = field.get_basic_info();
            let repetition = if info.has_repetition() { info.repetition() } else { Repetition::REQUIRED };
            let is_repeated = repetition == Repetition::REPEATED;
            let levels = Levels {
                repetition: above.repetition + u8::from(is_repeated),
                definition: above.definition + u8::from(repetition != Repetition::REQUIRED),
            };
            let first = self.next_column;
            let shape = if field.is_primitive() {
                self.next_column += 1;
                Shape::Leaf(Scalar::of(&self.schema.column(first)))
            } else {
                group_shape(field, is_repeated, group, self.children(field, levels))
            };
            let columns = first..self.next_column;
            if !columns.is_empty() {
                nodes.push(Node { name: field.name().to_owned(), is_repeated, levels, columns, shape });
            }
        }
        nodes
    }
}

/// Follows the specification's rules for lists and maps, with those for the files of older writers.
fn group_shape(group: &Type, is_repeated: bool, parent: &Type, mut children: Vec<Node>) -> Shape {
    let is_list = |node: &Type| node.get_basic_info().converted_type() == ConvertedType::LIST;
    let is_map = |node: &Type| {
        matches!(node.get_basic_info().converted_type(), ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE)
    };
    let holds_items = (is_list(group) || is_map(group)) && children.first().is_some_and(|child| child.is_repeated);
    let is_old_item = group.name() == "array" || group.name().ends_with("_tuple");
    let holds_one_item = is_repeated && is_list(parent) && !is_old_item;
    if children.len() == 1 && (holds_items || holds_one_item) {
        return Shape::Wrapper(Box::new(children.remove(0)));
    }
    if is_repeated && is_map(parent) {
        return children.try_into().map_or_else(Shape::Struct, Shape::Entry);
    }
    Shape::Struct(children)
}
