"""The fraud agent."""

REPEATABLE: tuple[str, ...] = ()
"""The nodes and tools that may safely run twice."""
