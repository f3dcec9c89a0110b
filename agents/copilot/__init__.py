"""The relationship manager's copilot: a team of teams, and a review raised inside a subgraph."""
