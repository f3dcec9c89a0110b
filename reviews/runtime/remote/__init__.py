"""Agents whose graphs run on an Agent Server."""
