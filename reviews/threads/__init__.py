"""Agents' threads: starting them, taking in their pauses, delivering decisions, recovering and inspecting."""
