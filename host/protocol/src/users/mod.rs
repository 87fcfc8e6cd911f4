//! The people who share a pool: their names, tokens, grants and limits, and what they share with each other.

mod name;

pub use name::UserName;
