"""Checks on reviewers: probes, blind reviews and second looks. The queue calls them through `hooks`."""
