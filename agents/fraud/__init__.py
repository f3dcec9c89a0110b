"""The fraud agent."""

REPEATABLE: tuple[str, ...] = ("model", "get_activity", "get_contact", "get_identity", "hand_over", "report")
"""The nodes and tools that may safely run twice. An analyst's node is not one, since it may hold the acting tool."""
