"""Answering what a rule asks about a proposal's evidence and earlier cases. Nothing is looked up until one asks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Self
from uuid import UUID

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Abs

from ..domain.displays import ActionDisplay
from ..domain.mappings import MISSING
from ..domain.proposals import DecisionType, Proposal
from ..domain.snapshots import Mark
from ..domain.words import shorten
from ..models import Agent, Review, ReviewStatus
from ..rules.findings import UNMARKED, CannotTell, Findings
from ..rules.lookalikes import has_disguised_letters
from ..rules.numbers import EVERY_ITEM, values_at
from ..rules.valuation import action_key, action_name
from .arguments import arguments_of
from .fields import Field, fields_in
from .identity import counterparty_in, duplicate_key, letters_of, party_key
from .marks import compared_paths, marks_of
from .related import RELEASES, party_keys
from .sources import Source

_EARLIER_READ = 50
_SPELLINGS_READ = 5


@dataclass(kw_only=True)
class CaseFindings(Findings):
    proposal: Proposal
    """Once valued."""
    display: ActionDisplay
    find_marks: Callable[[], Sequence[Mark]]
    agent_id: UUID
    subject: str
    at: datetime
    among: Q = field(default_factory=Q)
    """Which reviews count as other cases."""
    teams_counted: set[UUID] = field(default_factory=set)
    """The teams whose amounts are in the totals that have been asked for."""
    _totals: dict[tuple[int, UUID], tuple[Decimal, int]] = field(default_factory=dict)

    @classmethod
    def as_asked(
        cls, proposal: Proposal, sources: Sequence[Source], *, agent: Agent, subject: str, now: datetime
    ) -> Self:
        """The findings for a proposal that has no review yet. `sources` are what its arguments are compared with."""
        display = agent.display_of(proposal.action.name if proposal.action else "")
        return cls(
            proposal=proposal,
            display=display,
            find_marks=lambda: marks_of(proposal, display, sources),
            agent_id=agent.pk,
            subject=shorten(subject, 200),
            at=now,
        )

    @classmethod
    def as_opened(cls, review: Review, proposal: Proposal) -> Self:
        """The findings for a stored review, beside the reviews that came before it."""
        return cls._of(review, proposal, review.snapshot.marks, review.created_at, Q(number__lt=review.number))

    @classmethod
    def as_it_stands(cls, review: Review, proposal: Proposal, *, now: datetime) -> Self:
        """The findings for an open review, beside those that came before it and any that have been released since."""
        among = Q(number__lt=review.number) | Q(status=ReviewStatus.DECIDED) & ~Q(result=DecisionType.REJECT)
        return cls._of(review, proposal, review.current.marks, now, among)

    @classmethod
    def as_changed(cls, review: Review, proposal: Proposal, marks: Sequence[Mark], *, now: datetime) -> Self:
        """The findings for an open review that is being changed, beside every other review."""
        return cls._of(review, proposal, marks, now, ~Q(pk=review.pk))

    @classmethod
    def _of(cls, review: Review, proposal: Proposal, marks: Sequence[Mark], at: datetime, among: Q) -> Self:
        return cls(
            proposal=proposal,
            display=review.snapshot.display,
            find_marks=lambda: marks,
            agent_id=review.agent_id,
            subject=review.subject,
            at=at,
            among=among,
        )

    @cached_property
    def all_marks(self) -> Sequence[Mark]:
        return self.find_marks()

    def marks(self, argument: str) -> Sequence[str]:
        args = self.proposal.action.args if self.proposal.action else {}
        # A value that has two marks has the contradiction first.
        kinds: dict[str, str] = {mark.argument: mark.kind for mark in reversed(self.all_marks)}
        if argument and MISSING in values_at(args, argument):
            raise CannotTell("this request lacks it")
        fields = fields_in(args)
        paths = [each.at for each in fields if (_is_under(each.at, argument) if argument else _is_an_account(each))]
        found = [kinds.get(path, UNMARKED) for path in paths] if argument else list(kinds.values())
        if "differs" not in found and not compared_paths(self.proposal, self.display).issuperset(paths):
            raise CannotTell("it is too long, or on several lines, to have been compared")
        return found or [UNMARKED]

    def is_duplicate(self) -> bool:
        return self._is_duplicate

    @cached_property
    def _is_duplicate(self) -> bool:
        key = duplicate_key(self.proposal, self.display, self.subject)
        others = _latest(self._others(key)) if key else []
        if others and all(self._is_spelt_otherwise(other, self._counterparty) for other in others):
            raise CannotTell("the only other case is for a name that merely looks the same")
        return bool(others)

    def _is_spelt_otherwise(self, other: Review, name: str) -> bool:
        """Whether a review shares this name's key only through accents or look-alike letters."""
        names = (other.subject, _counterparty_of(other.current.proposal, self.display))
        alike = [each for each in names if name and each and party_key(each) == party_key(name)]
        return bool(alike) and letters_of(name) not in map(letters_of, alike)

    def is_first_time(self) -> bool:
        return self._is_first_time

    @cached_property
    def _is_first_time(self) -> bool:
        """Whether this agent has never had this action approved for this counterparty."""
        if not self._counterparty:
            raise CannotTell("this request names none")
        approved = self._others(party_key(self._counterparty)).filter(agent=self.agent_id, result__in=RELEASES)
        # The key also finds subjects, other actions, look-alikes, and a name that a reviewer edited out.
        for count in (1, _EARLIER_READ):  # The very latest nearly always settles it.
            earlier = _latest(approved, count)
            if any(map(self._is_alike, earlier)):
                return False
            if len(earlier) < count:
                return True
        raise CannotTell("this one has too many cases of other kinds to tell")

    def _is_alike(self, other: Review) -> bool:
        proposal = other.current.proposal
        is_same_party = letters_of(_counterparty_of(proposal, self.display)) == letters_of(self._counterparty)
        return is_same_party and action_name(proposal) == action_name(self.proposal)

    def total(self, minutes: int, *, for_counterparty: bool) -> Decimal:
        amount = self.proposal.amount
        assert amount is not None
        name = self._counterparty if for_counterparty else self.subject or self._counterparty
        if not name:
            raise CannotTell(f"this request names no {'' if for_counterparty else 'subject or '}counterparty")
        if has_disguised_letters(name):
            raise CannotTell("the name has look-alike letters, which could hide its earlier cases")
        asked = (minutes, party_key(name))
        if asked not in self._totals:
            self._totals[asked] = self._add_up(minutes, name, amount.currency)
        earlier, uncounted = self._totals[asked]
        if uncounted:
            raise CannotTell("another of its amounts is in another currency, or was never declared")
        return earlier + amount.value

    def _add_up(self, minutes: int, name: str, currency: str) -> tuple[Decimal, int]:
        """The sum of what waits or was released in the period, and how many amounts could not be added to it."""
        key = party_key(name)
        is_recent = Q(status=ReviewStatus.OPEN) | Q(closed_at__gt=self.at - timedelta(minutes=minutes))
        rows = self._others(key).filter(is_recent, agent=self.agent_id).exclude(result=DecisionType.REJECT)
        # A review keeps the key of a counterparty that an edit has replaced.
        edited = rows.filter(round__gt=1, frozen__isnull=False).defer("search")
        replaced = [each.pk for each in edited if key not in party_keys(each.current, each.subject).values()]
        rows = rows.exclude(pk__in=replaced)
        if any(self._is_spelt_otherwise(other, name) for other in _latest(rows)):
            raise CannotTell("another of its amounts is for a name that merely looks the same")
        is_foreign = ~Q(currency__in=["", currency])
        is_undeclared = Q(amount=None, undeclared=action_key(action_name(self.proposal)))
        found = rows.aggregate(
            sum=Sum(Abs("amount"), filter=Q(currency=currency), default=Decimal(0)),
            uncounted=Count("pk", filter=is_foreign | is_undeclared),
            teams=ArrayAgg("team", distinct=True, filter=Q(currency=currency), default=[]),
        )
        self.teams_counted.update(found["teams"])
        return found["sum"], found["uncounted"]

    @cached_property
    def _counterparty(self) -> str:
        return _counterparty_of(self.proposal, self.display)

    def _others(self, key: UUID) -> QuerySet[Review]:
        return Review.objects.filter(self.among, keys__key=key).exclude(status=ReviewStatus.WITHDRAWN)


def _latest(rows: QuerySet[Review], count: int = _SPELLINGS_READ) -> list[Review]:
    return list(rows.defer("search").order_by("-keys__opened_at")[:count])


def _counterparty_of(proposal: Proposal, display: ActionDisplay) -> str:
    party = counterparty_in(arguments_of(proposal, display), display)
    return str(party.value) if party else ""


def _is_an_account(value: Field) -> bool:
    """Whether it says where money goes, whatever spaces and line breaks are in it."""
    return replace(value, value="".join(str(value.value).split())).is_an_account


def _is_under(path: str, argument: str) -> bool:
    """Whether `lines.2.iban` is the argument `lines.*.iban`, or is inside the argument `lines`."""
    steps = path.split(".")
    wanted = argument.split(".")
    pairs = zip(steps, wanted, strict=False)
    return len(steps) >= len(wanted) and all(want in (step, EVERY_ITEM) for step, want in pairs)
