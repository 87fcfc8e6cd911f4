//! Sends plugins' HTTP requests, and jobs' notices. The host follows no redirect, so every hop is checked as a request
//! of its own.

mod exchange;
mod network;
mod post;
mod proxy;
mod requests;
mod rule;
mod socket;
mod stagger;

pub use network::{InvalidNetwork, Network};
pub use post::{PostError, PostTarget};
pub(crate) use requests::{Answer, Completion, Requests};
pub use rule::{InvalidNetRule, NetRule};
