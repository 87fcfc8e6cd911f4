//! The two Python tutorials. Each needs packages from PyPI, and builds and compiles an interpreter.

use std::fs;

use super::lesson::Lesson;
use crate::support::{Pool, in_repository};

fn follow(guide: &str) {
    Lesson::read(&fs::read_to_string(in_repository(guide)).unwrap()).follow(&Pool::local());
}

#[test]
#[ignore = "needs Python packages: run `make test-python`"]
fn the_guide_to_functions_works_as_written() {
    follow("docs/guides/python-functions.md");
}

#[test]
#[ignore = "needs Python packages: run `make test-python-plugin`"]
fn the_guide_to_plugins_works_as_written() {
    follow("docs/guides/python-plugins.md");
}
