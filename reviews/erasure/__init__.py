"""Retention, legal holds and erasing a customer."""
