"""Turning a graph's state into bytes for the worker to store, and back."""
