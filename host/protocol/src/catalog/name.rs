//! The rule for names that users choose.

use std::fmt::{self, Display};

use crate::{Error, Result, UserName};

const MAX_NAME_BYTES: usize = 64;

/// Checks the name of a plugin, a data set, a group or a secret.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_plain && name.len() <= MAX_NAME_BYTES && name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{name:?} cannot name {what}: use up to {MAX_NAME_BYTES} ASCII letters, digits, '-', '_' and '.', \
         starting with a letter or a digit"
    )))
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
        check_name(what, name)?;
        Ok(Self { owner, name: name.into() })
    }

    /// The owner of a name that has been stored, and so is valid.
    pub fn owner_of(text: &str) -> UserName {
        text.split_once(':').and_then(|(owner, _)| owner.parse().ok()).unwrap_or_default()
    }

    /// The key of its row.
    pub(crate) fn key(&self) -> String {
        if self.owner == UserName::ADMIN { self.name.clone() } else { self.owner.key_prefix() + &self.name }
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
