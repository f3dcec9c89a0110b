"""Each agent's page shows the diagram that its compiled graph gives. A failure prints the one to paste in."""

from importlib import import_module
from itertools import groupby
from pathlib import Path

import pytest

from agents.policies import FIRST_POLICIES


def diagram(agent):
    """A dotted arrow is a router's choice."""
    drawn = import_module(f"agents.{agent}.graph").graph.get_graph()
    edges = sorted(
        (each for each in drawn.edges if each.target != "__end__"),
        key=lambda each: (each.source, each.conditional, each.target),
    )
    lines = [
        f"  {source.replace('__start__', 'start([start])')} {'-.->' if is_chosen else '-->'} "
        + " & ".join(each.target for each in own)
        for (source, is_chosen), own in groupby(edges, key=lambda each: (each.source, each.conditional))
    ]
    return "\n".join(["```mermaid", "graph TD", *lines, "```"])


@pytest.mark.parametrize("agent", FIRST_POLICIES)
def test_an_agents_page_shows_its_real_graph(agent):
    page = Path(__file__).parents[2] / f"docs/reference/sandbox/{agent.replace('_', '-')}.md"
    assert diagram(agent) in page.read_text(encoding="utf-8"), f"\n{diagram(agent)}"
