"""Connecting agents: registering hosted graphs, and attaching to Agent Servers and polling them."""
