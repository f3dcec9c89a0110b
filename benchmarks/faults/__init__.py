"""Faults against the real stack, and the checks that must hold after them. docs/faults.md gives the method."""
