"""The HTTP API. docs/reference/api.md is its guide, and `schema/` its reference."""
