"""What runs inside a runner: a child process on a project's own interpreter, with its graphs and its LangGraph.

Nothing is installed into a project. So this package, and what it imports from `domain/`, needs only the standard
library and what LangGraph itself depends on. `start.py` is the way in, and `messages.py` is all that crosses the pipe.
"""
