"""Benchmarks, and the harness that drives a real stack for them and for the tests."""
