"""The complaints agent: a plan that a reviewer edits before it runs."""
