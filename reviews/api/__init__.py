"""The HTTP API. docs/api.md is its guide, and `schema/` its reference."""
