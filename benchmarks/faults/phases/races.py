"""Every graph with every message sent twice, so that the workers race for each delivery."""

from ..client import Client
from ..faults import Kind
from ..shared_files import Orders
from .writes import AGENTS, script_for


def race(client: Client, *, removed: str = "") -> None:
    with client.site.files.with_orders(Orders(odds={Kind.DUPLICATED: 1}, removed=removed)):
        for agent in AGENTS:
            client.run(script_for(agent, client))
