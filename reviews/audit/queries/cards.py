"""An agent's card, and the policies that governed it."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import zip_longest

from ...domain.values import JsonObject, to_json
from ...models import Agent
from ...policy.queries.policies import describe_policy, numbered_lines
from .receipts import history_of, settled


def card_of(agent: Agent) -> JsonObject:
    """The agent's card as it stands. Each line of its history names the receipt that proves it."""
    receipts = settled(history_of([agent.pk])).select_related("details", "actor").order_by("sequence")
    history = []
    evaluations = []
    for receipt in receipts:
        line = {"at": receipt.at, "kind": receipt.kind, "by": receipt.author, "summary": receipt.summary}
        history.append(line | {"receipt": receipt.pk})
        if (content := receipt.content or {}).get("change") == "evaluated":
            scores = {key: item for key, item in content.items() if key not in ("change", "summary")}
            evaluations.append(history[-1] | {"details": scores})
    card = {name: getattr(agent, name) for name in ("id", "name", "title", "purpose", "owner", "stage")}
    limits = {"policy": agent.policy.number, "limits": describe_policy(agent.policy)} if agent.policy else {}
    return dict(to_json(card | limits | {"evaluations": evaluations, "history": history}))


def policies_in_force(
    agent: Agent, period: Collection[datetime], named: Collection[int | None]
) -> Iterator[JsonObject]:
    """The versions that receipts name, those in force at any time in the period, and today's."""
    versions = list(agent.policies.exclude(number=None).select_related("published_by").order_by("number"))
    for policy, following in zip_longest(versions, versions[1:]):
        start = policy.published_at
        until = following.published_at if following else None
        overlaps = start and until and period and start <= max(period) and until > min(period)
        if overlaps or not until or policy.number in named:
            by = policy.published_by and policy.published_by.username
            about = {"agent": agent.name, "version": policy.number, "from": start, "until": until}
            yield to_json(
                about | {"published_by": by, "policy": describe_policy(policy), "in_words": numbered_lines(policy)}
            )
