"""The values that every part shares, such as a proposal, a snapshot and an amount. Plain Python, free of Django.

Checkpoints name the classes of `proposals` by their path, so that module must never move.
"""
