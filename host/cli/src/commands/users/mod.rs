//! The commands for a pool that a team shares: `user`, `share`, `unshare` and `changes`.

mod changes;
mod share;
mod user;

pub use changes::Changes;
pub use share::{Share, Unshare};
pub use user::UserCommand;
