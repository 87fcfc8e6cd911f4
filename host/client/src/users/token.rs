//! Bearer tokens.

use std::ops::RangeInclusive;
use std::str::FromStr;

use taskbag_protocol::{Digest, Env};

const TOKEN_BYTES: RangeInclusive<usize> = 1..=1024;

/// The hash of a bearer token. The text itself is not kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token(pub Digest);

impl Token {
    /// Returns the text of a new token, which has 256 random bits.
    pub fn random_text() -> String {
        Digest(Env::system().random()).to_string()
    }
}

impl FromStr for Token {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if TOKEN_BYTES.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Ok(Self(Digest::of(text.as_bytes())));
        }
        Err("a token has 1 to 1,024 ASCII characters and no spaces: `openssl rand -hex 32` makes a good one")
    }
}
