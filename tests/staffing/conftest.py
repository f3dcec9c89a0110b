"""Playing reviews out at chosen moments, through the real operations."""

from datetime import UTC, datetime

import pytest
import time_machine
from django.utils import timezone

from reviews.models import Team
from reviews.queue.decide import decide
from reviews.staffing.queries.figures import Grouping, totals_for
from reviews.staffing.recount import recount_staffing

from ..payer import ask_to_pay, fresh, host_payer, set_policy


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


class Office:
    """Every time is in UTC, as text. The agent's deadline is 60 working minutes."""

    def __init__(self, world, clock):
        self.world = world
        self.clock = clock
        host_payer(world)
        set_policy(world, "payer", otherwise={"deadline_minutes": 60})

    @property
    def manager(self):
        return fresh(self.world.manager)

    @property
    def team(self):
        return Team.objects.get(name="General")

    def at(self, moment):
        self.clock.move_to(utc(moment))
        return timezone.now()

    def arrives(self, moment, amount="5.00", **about):
        self.at(moment)
        return ask_to_pay(self.world, amount, **about)

    def handle(self, review, *, claimed, decided, by=None):
        by = fresh(by or self.world.reviewer)
        self.at(claimed)
        token = self.world.claim(review, by).token
        submission = self.world.submission(review, "approve")
        decide(review_id=review.pk, token=token, submission=submission, by=by, now=self.at(decided))
        self.world.work()

    def count(self, moment):
        recount_staffing(now=self.at(moment))

    def totals(self, by="team", days=7, manager=None):
        rows = totals_for(manager or self.manager, days=days, by=Grouping(by))
        return {str(row.agent or row.person or row.team): row for row in rows}


@pytest.fixture
def office(world, monkeypatch, settings):
    settings.MEREHAVEN_CLAIM_SECONDS = 1800
    monkeypatch.setattr("reviews.staffing.recount.DAYS_KEPT", 10)  # Each day costs a few queries, even an empty one.
    with time_machine.travel(utc("2026-10-01 09:00"), tick=False) as clock:
        yield Office(world, clock)
