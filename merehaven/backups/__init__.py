"""Saving an installation in one file, and filling an empty one from it."""
