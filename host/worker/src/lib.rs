//! The loop that leases packs and runs their tasks.
