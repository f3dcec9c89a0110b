"""Limits on a whole agent: its stage, the stop switch and alarms."""
