"""The research agent: a draft with citations, and a thread that can be forked."""
