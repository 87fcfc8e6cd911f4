//! Users, their tokens and what they share: the values, and the rules for who may do what.

pub(crate) mod caller;
pub(crate) mod change;
pub(crate) mod operations;
pub(crate) mod sharing;
pub(crate) mod token;
pub(crate) mod user_info;
