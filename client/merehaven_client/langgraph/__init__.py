"""LangGraph in your own service, on your own checkpointer. See docs/how-to/external/langgraph.md."""

from ..runner.start import why_unfit

if _cause := why_unfit():  # Checked first, since the guard imports private parts of LangGraph.
    raise ImportError(f"The LangGraph adapter cannot run on this Python, because {_cause}")

from .graphs import AsyncReviewedGraph, ReviewedGraph

__all__ = ["AsyncReviewedGraph", "ReviewedGraph"]
