//! The rule for names that users choose.

use std::fmt::{self, Display};

use crate::{Digest, Error, Result, UserName};

const MAX_NAME_CHARACTERS: usize = 64;

/// Checks the name of a job, a group or a secret.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    check_spelling(what, name, "ASCII letters", |c| c.is_ascii_alphanumeric())
}

fn check_spelling(what: &str, name: &str, letters: &str, is_letter_or_digit: fn(char) -> bool) -> Result<()> {
    let is_plain = name.chars().all(|c| is_letter_or_digit(c) || "-_.".contains(c));
    if is_plain && name.chars().count() <= MAX_NAME_CHARACTERS && name.starts_with(is_letter_or_digit) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{name:?} cannot name {what}: use up to {MAX_NAME_CHARACTERS} {letters}, digits, '-', '_' and '.', starting \
         with a letter or a digit"
    )))
}

/// Many scripts need marks that Unicode does not count as letters, so this takes whatever is not ASCII or blank.
fn is_of_any_script(c: char) -> bool {
    c.is_ascii_alphanumeric() || !(c.is_ascii() || c.is_control() || c.is_whitespace())
}

/// The name of a plugin, a data set or a schedule. Each user has names of their own, written `USER:NAME`. A name with
/// no user is the admins'.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OwnedName {
    pub owner: UserName,
    pub name: String,
}

impl OwnedName {
    /// `what` describes the name in an error, as in "a plugin".
    pub fn parse(what: &str, text: &str) -> Result<Self> {
        let (owner, name) = match text.split_once(':') {
            Some((owner, name)) => (owner.parse()?, name),
            None => (UserName::ADMIN, text),
        };
        check_spelling(what, name, "letters", is_of_any_script)?;
        Ok(Self { owner, name: name.into() })
    }

    /// The owner of a name that has been stored, and so is valid.
    pub fn owner_of(text: &str) -> UserName {
        text.split_once(':').and_then(|(owner, _)| owner.parse().ok()).unwrap_or_default()
    }

    /// The key of its row. Keys are ASCII, so any other name is hashed. No name starts with the hash's `-`.
    pub(crate) fn key(&self) -> String {
        let name = &self.name;
        let key = if name.is_ascii() { name.clone() } else { format!("-{:.32}", Digest::of(name.as_bytes())) };
        if self.owner == UserName::ADMIN { key } else { self.owner.key_prefix() + &key }
    }
}

impl Display for OwnedName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.owner != UserName::ADMIN {
            write!(formatter, "{}:", self.owner)?;
        }
        formatter.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_different_owners_have_different_keys() {
        let keys = ["a.b:c", "a:b.c", "a.b.c", "admin:c"].map(|text| OwnedName::parse("it", text).unwrap().key());
        assert_eq!(keys, ["_612e62.c", "_61.b.c", "a.b.c", "c"]);
        assert!(["_61.b", "a:b:c", ":a", "A:b"].iter().all(|text| OwnedName::parse("it", text).is_err()));
    }
}
