"""Requests from external agents. We cannot resume such an agent, but only one of its attempts gets the answer."""
