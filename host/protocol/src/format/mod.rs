//! How records are encoded, and where in the store they are kept.

mod damage;
mod damage_log;
mod index_row;
pub(crate) mod layout;
pub mod record;
mod rows;

pub(crate) use damage_log::DamageLog;
pub(crate) use index_row::IndexRow;
pub(crate) use rows::Rows;
