"""Pools on PostgreSQL and S3."""
