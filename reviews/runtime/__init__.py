"""The only code that drives LangGraph. It takes and returns plain values; `base.py` has the interface."""
