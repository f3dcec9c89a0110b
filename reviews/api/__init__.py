"""What the API's views share. docs/reference/api.md is the API's guide, and `schema/` its reference."""
