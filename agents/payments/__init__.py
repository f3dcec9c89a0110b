"""The payments agent."""
