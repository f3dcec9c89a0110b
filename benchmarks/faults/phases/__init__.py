"""The phases of a run, each of which breaks the stack in its own way."""
