"""Agents whose graphs run in Merehaven's own worker."""
