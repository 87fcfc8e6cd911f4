//! Selecting some of a folder's files with `--glob`.

use glob::{MatchOptions, Pattern};

use crate::{Error, Result};

/// The default takes every file.
#[derive(Clone, Default)]
pub struct FilePattern(Option<Pattern>);

impl FilePattern {
    pub fn parse(text: &str) -> Result<Self> {
        match Pattern::new(text) {
            Ok(pattern) => Ok(Self(Some(pattern))),
            Err(why) => Err(Error::Invalid(format!("--glob {text:?} is no pattern: {}", why.msg))),
        }
    }

    /// A pattern with a `/` is matched against the whole path, and any other against the file's name.
    pub fn matches(&self, path: &str) -> bool {
        let Some(pattern) = &self.0 else { return true };
        let name = path.rsplit('/').next().unwrap_or(path);
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        pattern.matches_with(if pattern.as_str().contains('/') { path } else { name }, options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pattern_with_a_slash_looks_at_folders() {
        let paths = ["a.csv", "a.txt", "2024/b.csv", "2024/may/c.csv"];
        for (pattern, expected) in [
            ("*.csv", &["a.csv", "2024/b.csv", "2024/may/c.csv"][..]),
            ("**/*.csv", &["a.csv", "2024/b.csv", "2024/may/c.csv"]),
            ("2024/*.csv", &["2024/b.csv"]),
            ("2024/**/[c-d].*", &["2024/may/c.csv"]),
        ] {
            let pattern = FilePattern::parse(pattern).unwrap();
            assert_eq!(Vec::from_iter(paths.into_iter().filter(|path| pattern.matches(path))), expected);
        }
    }
}
