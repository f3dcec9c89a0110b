"""Faults against the real stack, and the checks that must hold after them. See docs/explanation/faults.md."""
