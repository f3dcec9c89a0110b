"""The email of last week's figures, for managers who ask for it. It holds only numbers and the names of teams."""

from datetime import date, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from ..core.access import require
from ..core.rates import Rate
from ..core.receipts import append
from ..domain.errors import Conflict
from ..domain.roles import MANAGERS
from ..models import CountedDay, Dispatch, Person, ReceiptKind, Team, WeeklySummary
from ..notifications.notify import queue_message
from .queries.counting import RowKey
from .queries.figures import Grouping, days_of, plan_for, totals_for
from .queries.totals import USUAL_PERIOD, add_up
from .team_days import today_in
from .waits import wait_in_words

WEEKLY_SUMMARY = "staffing.summary"
_SENT_AFTER = timedelta(hours=6)
"""How long after the week's end it is sent, so that it is there on Monday morning."""
_WEEK = timedelta(weeks=1)


def why_no_email(person: Person) -> str:
    """Why this person could not be sent the summary, or ""."""
    if not settings.MEREHAVEN_SENDS_EMAIL:
        return "This installation sends no email. An operator can set that up."
    if not person.email:
        return "Your account has no email address. An admin can add one."
    return ""


def wants_summary(person: Person) -> bool:
    return WeeklySummary.objects.filter(person=person).exists()


def set_weekly_summary(*, is_wanted: bool, by: Person, now: datetime) -> None:
    """Ask for the summary from next Monday on, or stop it."""
    require(by, MANAGERS)
    if is_wanted and (reason := why_no_email(by)):
        raise Conflict(reason)
    with transaction.atomic():
        if is_wanted:
            _, has_changed = WeeklySummary.objects.get_or_create(person=by, defaults={"last_week": _last_week(by, now)})
        else:
            has_changed = WeeklySummary.objects.filter(person=by).delete()[0] > 0
        if has_changed:
            summary = "Asked for the weekly summary" if is_wanted else "Stopped the weekly summary"
            details = {"change": "weekly_summary", "person": by.pk, "wanted": is_wanted}
            append(ReceiptKind.ACCESS, summary, details, by=by, at=now)


def send_weekly_summaries(*, now: datetime) -> None:
    """Queue each summary that is due. Its week is marked in the same transaction, so only one scheduler does."""
    wishes = WeeklySummary.objects.filter(person__is_active=True, person__role__in=MANAGERS)
    for wish in wishes.select_related("person").prefetch_related("person__teams"):
        manager = wish.person
        monday = _last_week(manager, now)
        if wish.last_week >= monday or why_no_email(manager) or not manager.own_teams or not _is_counted(monday):
            continue
        with transaction.atomic():
            # With a join this would be a subquery, which PostgreSQL does not check again after waiting for the row.
            if WeeklySummary.objects.filter(pk=wish.pk, last_week__lt=monday).update(last_week=monday):
                queue_message(_message(manager, monday, now), now=now)


def _last_week(manager: Person, now: datetime) -> date:
    """The Monday of the latest week that is well over for all of the manager's teams."""
    earlier = now - _SENT_AFTER
    today = min((today_in(team, earlier) for team in manager.own_teams), default=timezone.localdate(earlier))
    return today - timedelta(days=today.weekday()) - _WEEK


def _is_counted(monday: date) -> bool:
    """Whether there has been a count since the week ended."""
    return CountedDay.objects.filter(day=monday + _WEEK).exists()


def _message(manager: Person, monday: date, now: datetime) -> Dispatch:
    paragraphs = ["\n".join(_lines_about(team, manager, monday, now)) for team in manager.own_teams]
    paragraphs.append("Waits are in working time. You asked for this email, and can stop it on this page:")
    return Dispatch(
        person=manager,
        event=WEEKLY_SUMMARY,
        text=f"Staffing in the week of {monday.day} {monday:%B %Y}",
        body="\n\n".join(paragraphs),
        path="/console/staffing/",
        created_at=now,
    )


def _lines_about(team: Team, manager: Person, monday: date, now: datetime) -> list[str]:
    week = add_up(list(days_of(team, manager, RowKey()).filter(day__gte=monday, day__lt=monday + _WEEK)))
    total = totals_for(manager, days=USUAL_PERIOD, by=Grouping.TEAM).filter(team=team).first()
    on_time = Rate(week.on_time, week.closed + (total.missing if total else 0))
    lines = [
        team.name,
        f"- Arrivals: {week.arrivals:,}",
        f"- Decisions: {week.decisions:,}",
        f"- Within the deadline, with what is overdue now as late: {on_time}",
    ]
    if week.claim_median is not None:
        lines.append(f"- Median wait for a first claim: {wait_in_words(week.claim_median)}")
    if week.decision_median is not None:
        lines.append(f"- Median wait for a decision: {wait_in_words(week.decision_median)}")
    if total:
        lines.append(f"- Waiting now: {sum(total.ages):,}, of which {total.overdue:,} overdue")
    if plan := plan_for(manager, team, days=USUAL_PERIOD, now=now):
        lines.append(f"- People needed in the busiest hour: {plan.most_people:,}")
    return lines
