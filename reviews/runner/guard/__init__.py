"""Hooks into LangGraph that keep a run from doing more than its reviews approved.

It runs in the graph's process, needs no Django, and keeps what it must remember as notes beside the checkpoints.
The client ships it too, for graphs in their owners' services.
docs/explanation/architecture.md says what it guarantees.
"""
