//! Secrets, and keeping them out of what the host records.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::guest::Guest;
use crate::link::taskbag::task::secrets::Host;

const BLANK: &str = "[secret]";
/// A shorter line of a secret, such as a lone brace, gives nothing away.
const LEAST_TELLING_LINE_BYTES: usize = 8;

/// The secrets that a job was granted, by name. Collect it from pairs of name and value. Clones share it.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Granted>);

#[derive(Default)]
struct Granted {
    values: BTreeMap<String, Vec<u8>>,
    /// Each secret and each of its lines as a log would show it, longest first.
    texts: Vec<String>,
}

impl<V: Into<Vec<u8>>> FromIterator<(String, V)> for Secrets {
    fn from_iter<I: IntoIterator<Item = (String, V)>>(secrets: I) -> Self {
        let values: BTreeMap<_, Vec<u8>> = secrets.into_iter().map(|(name, value)| (name, value.into())).collect();
        let mut texts = Vec::new();
        for whole in values.values().map(|value| String::from_utf8_lossy(value)) {
            let lines = whole.lines().map(str::trim).filter(|line| line.len() >= LEAST_TELLING_LINE_BYTES);
            texts.extend(lines.chain([whole.trim()]).filter(|text| !text.is_empty()).map(str::to_owned));
        }
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Self(Arc::new(Granted { values, texts }))
    }
}

impl Secrets {
    /// Guards against printing a secret by accident. It cannot stop a plugin that encodes one on purpose.
    pub(crate) fn blank_out(&self, text: String) -> String {
        self.0.texts.iter().fold(text, |text, secret| text.replace(secret, BLANK))
    }
}

impl Host for Guest {
    fn get(&mut self, name: String) -> wasmtime::Result<Option<Vec<u8>>> {
        Ok(self.assignment.secrets.0.values.get(&name).cloned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_blanked_out_whole_or_line_by_line() {
        let granted = [("short", "abc\n"), ("longer", "abcdef"), ("file", "{\n  key-material\n}\n"), ("empty", "")];
        let secrets: Secrets = granted.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        assert_eq!(secrets.blank_out("abcdef, abc, {key-material}".into()), "[secret], [secret], {[secret]}");
    }
}
