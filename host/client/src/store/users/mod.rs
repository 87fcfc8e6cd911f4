//! Users, shares and limits, on a store.

mod access;
mod accounts;
mod operations_impl;
mod sharing;
