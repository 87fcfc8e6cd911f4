//! What people do with a pool: submit, watch, swap and fetch.
