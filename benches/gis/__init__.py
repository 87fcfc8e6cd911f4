"""Benchmarks of the GIS plugins."""
