"""The investments agent: the shared plan, reviewed through LangChain's stock middleware and without the gate."""

REPEATABLE: tuple[str, ...] = (
    "plan",
    "agree_plan",
    "execute",
    "check",
    "replan",
    "give_up",
    "get_draft",
    "conclude",
    "escalate",
)
"""The nodes and tools that may safely run twice. `place_trades` may not, and nor may `propose`, which holds it."""
