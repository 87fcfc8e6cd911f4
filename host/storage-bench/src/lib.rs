//! Measures the throughput and latency of a store.
