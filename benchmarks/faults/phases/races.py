"""Every graph with every message sent twice, so that two of the worker's threads race for each delivery."""

from .clerk import Clerk
from .faults import Kind
from .switchboard import Orders
from .writes import AGENTS, script_for


def race(clerk: Clerk, *, removed: str = "") -> None:
    with clerk.site.board.ordering(Orders(odds={Kind.DUPLICATED: 1}, removed=removed)):
        for agent in AGENTS:
            clerk.run(script_for(agent, clerk))
