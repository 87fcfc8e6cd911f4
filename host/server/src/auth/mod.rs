//! What requests are checked against: users and their tokens, tickets, host names, and the rule of each route.

mod directory;
mod hosts;
mod rules;
mod tickets;

pub use directory::Directory;
pub use hosts::AllowedHosts;
pub use rules::{Operation, Rule, Rules};
pub use tickets::Tickets;
