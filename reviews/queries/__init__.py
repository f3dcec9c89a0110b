"""Reads, always scoped to the viewer."""
