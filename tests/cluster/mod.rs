//! Pools on real PostgreSQL, PgBouncer and S3 servers. `install-servers` installs them.

mod postgres;
