"""Loading, running and reading a project's graphs."""
