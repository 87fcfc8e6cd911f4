"""Benchmarks of tasks, stores and pools."""
