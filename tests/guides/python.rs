//! The README and the two Python tutorials. Each needs packages from PyPI, and builds and compiles an interpreter.

use std::fs;

use super::lesson::{Lesson, shell};
use crate::support::{Pool, in_repository};

fn lesson(guide: &str) -> Lesson {
    Lesson::read(&fs::read_to_string(in_repository(guide)).unwrap())
}

#[test]
#[ignore = "needs Python packages: run `make test-python`"]
fn the_readme_works_as_written() {
    let pool = Pool::local();
    lesson("README.md").follow(&pool);
    assert!(pool.read("taskbag-demo/wet.gpkg").starts_with(b"SQLite"));
    assert_eq!(shell(&pool, "python taskbag-demo/squares.py").lines().last(), Some("332833500"));
    let lines = pool.read("taskbag-demo/hurricane/shelters.csv").iter().filter(|&&byte| byte == b'\n').count();
    assert_eq!(pool.read("taskbag-demo/counts/shelters.csv"), format!("{lines}\n").as_bytes());
}

#[test]
#[ignore = "needs Python packages: run `make test-python`"]
fn the_guide_to_functions_works_as_written() {
    lesson("docs/guides/python-functions.md").follow(&Pool::local());
}

#[test]
#[ignore = "needs Python packages: run `make test-python-plugin`"]
fn the_guide_to_plugins_works_as_written() {
    lesson("docs/guides/python-plugins.md").follow(&Pool::local());
}
