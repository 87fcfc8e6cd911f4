//! Names that came from another system, and that this one would refuse or misread.

use std::collections::HashMap;

const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// Fails unless `name` means an ordinary file in a folder here. It must have no `/`.
pub fn check_name(name: &str) -> Result<(), String> {
    if cfg!(windows) && !is_plain_on_windows(name) {
        return Err(format!("Windows allows no file named {name:?}"));
    }
    Ok(())
}

/// The rules of Microsoft's "Naming Files, Paths, and Namespaces".
fn is_plain_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_device = ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str())
        || port.is_some_and(|port| matches!(port.parse(), Ok('1'..='9' | '¹' | '²' | '³')));
    !is_device && !name.ends_with(['.', ' ']) && !name.contains(|c| c < ' ' || r#"<>:"\|?*"#.contains(c))
}

/// Checks the paths of the files that will be written into one folder.
#[derive(Default)]
pub struct NameCheck<'a> {
    by_lower_case: HashMap<String, &'a str>,
}

impl<'a> NameCheck<'a> {
    /// Fails if `path`, which has `/` between its names, cannot be a file here, or could be taken for an earlier one.
    pub fn add(&mut self, path: &'a str) -> Result<(), String> {
        path.split('/').try_for_each(check_name)?;
        if IGNORES_CASE && let Some(other) = self.by_lower_case.insert(path.to_lowercase(), path) {
            return Err(format!("{other:?} and {path:?} differ only in case, which this system ignores"));
        }
        Ok(())
    }
}

/// The drive, share or device that an absolute path starts with.
#[cfg(windows)]
pub(super) fn prefix(path: &std::path::Path) -> Option<std::path::Prefix<'_>> {
    match path.components().next()? {
        std::path::Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_names_lead_to_no_other_folder_stream_or_device() {
        for name in [r"..\up", "C:x", "a:stream", "what?", "a.", "a ", "a\n", "nul", "Aux.tar.gz", "COM1", "lpt².txt"]
        {
            assert!(!is_plain_on_windows(name), "{name}");
        }
        for name in ["a.txt", ".hidden", "null", "COM10", "com", "console.log", "Zürich 2.csv"] {
            assert!(is_plain_on_windows(name), "{name}");
        }
    }

    #[test]
    fn paths_that_differ_in_case_clash_where_case_is_ignored() {
        let mut check = NameCheck::default();
        check.add("d/Été.txt").unwrap();
        check.add("e/été.txt").unwrap();
        assert_eq!(check.add("d/été.txt").is_err(), IGNORES_CASE);
    }
}
