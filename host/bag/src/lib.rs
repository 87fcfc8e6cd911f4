//! The protocol: jobs, packs, leases, commits and joins.
