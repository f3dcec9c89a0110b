"""The only code that drives LangGraph. It takes and returns plain values."""
