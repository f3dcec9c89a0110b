"""The stock agent's graphs, as `langgraph.json` names them. Importing them patches the faults into a runner."""

import os
from importlib import import_module

from ..shared_files import SharedFiles
from ..stock_agent import batched, per_call
from . import notes, running, stock_tool

__all__ = ["batched", "per_call"]

_graph_thread = import_module("_merehaven.runner.graphs.thread")  # A runner knows our package by this name.

running.watch_graphs(_graph_thread)
notes.install(_graph_thread)
stock_tool.install()
SharedFiles.from_environment().put(f"{os.getpid()}.ready", True)
