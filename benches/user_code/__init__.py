"""Benchmarks of users' own functions and programs."""
