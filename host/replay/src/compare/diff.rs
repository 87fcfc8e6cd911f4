//! Finding where two JSON values differ, and by how much.

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use utoipa::ToSchema;

const MAX_DIFFERENCES_LISTED: usize = 5;
const MAX_CHARACTERS_SHOWN: usize = 120;
/// How much of two long texts is shown before their first difference.
const CONTEXT_CHARACTERS: usize = 30;

/// A place where two outputs differ.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    /// Names and indices with dots between them, such as `results.0.area`.
    pub path: String,
    /// What the current code gave, shortened if it is long. Null if it gave nothing there.
    pub old: Value,
    /// What the candidate gave.
    pub new: Value,
    /// For two numbers, their distance as a fraction of the larger.
    #[schema(required)]
    pub change: Option<f64>,
}

/// Two numbers agree if they are within either distance.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

#[derive(Debug, Default)]
pub(super) struct Diff {
    pub count: u64,
    /// Numbers come first, the largest change first.
    pub listed: Vec<Difference>,
}

impl Diff {
    /// `None` stands for a value that one side lacks.
    pub fn compare(&mut self, path: &str, old: Option<&Value>, new: Option<&Value>, tolerance: Tolerance) {
        match (old, new) {
            _ if old == new => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
                    self.compare(&format!("{path}.{name}"), old.get(name), new.get(name), tolerance);
                }
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) => {
                self.compare_counts(&format!("{path}.length"), old.len() as u64, new.len() as u64);
                for index in 0..old.len().max(new.len()) {
                    self.compare(&format!("{path}.{index}"), old.get(index), new.get(index), tolerance);
                }
            }
            (Some(Value::Number(old)), Some(Value::Number(new))) => {
                let (distance, larger) = distance_and_larger(old, new);
                let agrees = distance <= tolerance.absolute || distance <= tolerance.relative * larger;
                if !agrees {
                    self.add(path, old.clone().into(), new.clone().into(), Some(distance / larger));
                }
            }
            (Some(Value::String(old)), Some(Value::String(new))) => {
                let common = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
                let start = common.saturating_sub(CONTEXT_CHARACTERS);
                self.add(path, excerpt(old, start), excerpt(new, start), None);
            }
            _ => self.add(path, shortened(old), shortened(new), None),
        }
    }

    pub fn compare_counts(&mut self, path: &str, old: u64, new: u64) {
        self.compare(path, Some(&old.into()), Some(&new.into()), Tolerance::default());
    }

    fn add(&mut self, path: &str, old: Value, new: Value, change: Option<f64>) {
        self.count += 1;
        let rank = self.listed.partition_point(|listed| listed.change >= change);
        self.listed.insert(rank, Difference { path: path.into(), old, new, change });
        self.listed.truncate(MAX_DIFFERENCES_LISTED);
    }
}

fn distance_and_larger(old: &Number, new: &Number) -> (f64, f64) {
    let [old_float, new_float] = [old, new].map(|number| number.as_f64().unwrap_or(f64::NAN));
    // Two large integers may be the same as floats.
    let exact = old.as_i128().zip(new.as_i128()).map(|(old, new)| old.abs_diff(new) as f64);
    (exact.unwrap_or((old_float - new_float).abs()), old_float.abs().max(new_float.abs()))
}

fn excerpt(text: &str, start: usize) -> Value {
    let mut rest = text.chars().skip(start);
    let shown: String = rest.by_ref().take(MAX_CHARACTERS_SHOWN).collect();
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{shown}{}", ellipsis(start > 0), ellipsis(rest.next().is_some())).into()
}

fn shortened(value: Option<&Value>) -> Value {
    let Some(value) = value else { return Value::Null };
    let json = value.to_string();
    if json.len() <= MAX_CHARACTERS_SHOWN { value.clone() } else { excerpt(&json, 0) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn diff(old: Value, new: Value, relative: f64, absolute: f64) -> Diff {
        let mut diff = Diff::default();
        diff.compare("it", Some(&old), Some(&new), Tolerance { relative, absolute });
        diff
    }

    #[test]
    fn the_largest_change_comes_first() {
        let diff = diff(json!({"name": "a", "x": [100, 1], "gone": 1}), json!({"name": "b", "x": [99, 4]}), 0.0, 0.0);
        let expected = json!([
            {"path": "it.x.1", "old": 1, "new": 4, "change": 0.75},
            {"path": "it.x.0", "old": 100, "new": 99, "change": 0.01},
            {"path": "it.name", "old": "a", "new": "b", "change": null},
            {"path": "it.gone", "old": 1, "new": null, "change": null},
        ]);
        assert_eq!(json!(diff.listed), expected);
    }

    #[test]
    fn a_tolerance_applies_to_numbers_and_not_to_lengths() {
        assert_eq!(diff(json!([100.0, 1e-12]), json!([100.5, 0]), 0.01, 1e-9).count, 0);
        assert_eq!(diff(json!([100.0, 1e-12]), json!([102.0, 0]), 0.01, 0.0).count, 2);
        assert_eq!(diff(json!([1]), json!([1, 1]), 1.0, 9.0).listed[0].path, "it.length");
        assert_eq!(diff(json!(u64::MAX), json!(u64::MAX - 1), 0.0, 0.0).count, 1);
    }

    #[test]
    fn long_texts_are_shown_where_they_first_differ() {
        let text = |middle| json!(format!("{0}{middle}{0}", "é".repeat(1000)));
        let Difference { old, new, .. } = diff(text("old"), text("new"), 0.0, 0.0).listed.remove(0);
        assert!(old.as_str().unwrap().contains("éoldé") && new.as_str().unwrap().contains("énewé"));
        assert_eq!(old.as_str().unwrap().chars().count(), MAX_CHARACTERS_SHOWN + 2);
    }
}
