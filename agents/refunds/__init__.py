"""The refunds agent."""
