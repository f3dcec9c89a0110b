"""Drafting, backtesting and publishing an agent's policy. The rules that a policy holds are in `reviews.rules`."""
