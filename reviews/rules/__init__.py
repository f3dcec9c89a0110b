"""A policy's rules and their operators, and how they value and judge a proposal. Plain Python, free of Django."""
