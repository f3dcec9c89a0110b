"""The restructure agent: the options for a company that has breached a covenant, each one stressed."""

REPEATABLE: tuple[str, ...] = ("*",)
"""Every node may safely run twice. The one that acts does so under the gate's idempotency key."""
