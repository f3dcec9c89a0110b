"""Faults against the real stack, and the checks that must hold after them. docs/explanation/faults.md gives the method."""
