"""The relationship manager's copilot: a supervisor, and a review raised inside a subgraph."""
