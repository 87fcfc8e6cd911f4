//! Pools on PostgreSQL.
