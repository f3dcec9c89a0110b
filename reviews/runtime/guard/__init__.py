"""The code that stands between a hosted graph and LangGraph, and holds each run to its reviews.

It runs in the graph's process, needs no Django, and keeps what it must remember as notes beside the checkpoints.
docs/architecture.md says what it guarantees.
"""
