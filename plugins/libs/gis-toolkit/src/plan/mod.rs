//! Divides stored features into units of work, from their boxes alone.

mod batches;
mod cut;
mod load;
mod region;
mod units;

pub(crate) use batches::{batches, weight};
pub use cut::Pairing;
pub use load::budget;
pub use region::Region;
pub use units::{Unit, units};
