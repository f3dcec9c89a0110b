"""Template filters, built in to every template."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from babel.numbers import is_currency
from django import template
from django.utils import timezone
from django.utils.dateformat import format as format_date

from ..attachments.queries import attached_to
from ..core import changes, viewer
from ..core.paging import COUNT_CAP
from ..domain import amounts, durations, files, references, words
from ..domain.files import Attachment
from ..domain.proposals import Proposal
from ..domain.snapshots import Snapshot
from ..domain.urgency import NEARLY_DUE, Risk
from ..domain.values import JsonObject
from ..models import Agent, Receipt, ThreadStatus
from . import markup, values
from .evidence import ActionView, EvidenceView

register = template.Library()
register.filter("labelled", values.labelled)
register.filter("with_files", values.with_files)
register.filter("without_files", files.without_files)
register.filter("markdown", markup.markdown)
register.filter("raw_json", markup.raw_json)
register.filter("visible", markup.visible)
register.filter("label", words.label)
register.filter("minutes", durations.by_the_clock)
register.filter("node_label", words.node_label)
register.filter("reference", references.reference_of)
register.filter("shown_args", changes.shown_args)

_AMOUNT_IN_A_TITLE = re.compile(
    r"(?:^|(?<= · ))([A-Z]{0,3}[£€$¥₹]|[A-Z]{3}\s?)((?:0|[1-9]\d{0,2}(?:,\d{3})*)(?:\.\d\d+)?)$"
)
_RISK_TONES = {Risk.HIGH: "bad", Risk.MEDIUM: "warn", Risk.LOW: "ok"}
_STATUS_TONES = {
    ThreadStatus.FAILED: "bad",
    ThreadStatus.CANCELLED: "plain",
    ThreadStatus.FINISHED: "ok",
    ThreadStatus.WAITING: "warn",
}


@register.filter
def money(amount: Decimal | None, currency: str) -> str:
    return "" if amount is None else amounts.format_money(amount.normalize(), currency, viewer.number_style())


@register.filter
def capped(count: int, cap: int = COUNT_CAP) -> str:
    return f"{cap:,}+" if count > cap else f"{count:,}"


@register.filter
def risk_tone(risk: int) -> str:
    return _RISK_TONES.get(Risk(risk), "plain")


@register.filter
def status_tone(status: str) -> str:
    return _STATUS_TONES.get(ThreadStatus(status), "info")


@register.filter
def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f} ms"
    for unit, size, below in (("s", 1, 60), ("min", 60, 120), ("h", 3600, 48)):
        if seconds < size * below:
            return f"{int(seconds // size)} {unit}"
    return f"{int(seconds // 86400):,} days"


@register.filter
def seconds(count: float) -> str:
    """Format a time that was measured in whole seconds."""
    whole = round(count)
    return f"{whole} s" if whole < 120 else duration(whole)


def _span(gap: timedelta) -> str:
    return duration(max(gap.total_seconds(), 60))


@register.filter
def ago(moment: datetime) -> str:
    gap = timezone.now() - moment
    if gap < -timedelta(minutes=1):
        return f"at {when(moment)}, which is in the future"
    return "just now" if gap < timedelta(minutes=1) else f"{_span(gap)} ago"


@register.filter
def left(moment: datetime) -> str:
    return _span(moment - timezone.now())


@register.filter
def when(moment: datetime) -> str:
    local = viewer.local(moment)
    days = (local.date() - viewer.local(timezone.now()).date()).days
    named = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}
    day = named.get(days) or format_date(local, "D" if 0 < days < 7 else "j M Y")
    return f"{day} {local:%H:%M}"


@register.filter
def when_in_a_sentence(moment: datetime) -> str:
    return when(moment).replace("To", "to", 1).replace("Yes", "yes", 1)


@register.filter
def exactly(moment: datetime | str) -> str:
    """Format a time in full, for records in which "today" would not stay true."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return format_date(viewer.local(moment), "j M Y, H:i:s T")


@register.filter
def thousands(count: int) -> str:
    return f"{count:,}"


class Due(NamedTuple):
    tone: str
    short: str
    long: str


@register.filter
def due(moment: datetime) -> Due:
    gap = moment - timezone.now()
    if gap <= timedelta(0):
        text = f"Overdue {_span(-gap)}"
        return Due("bad", text, text)
    if gap <= NEARLY_DUE:
        return Due("warn", f"In {_span(gap)}", f"Due in {_span(gap)}")
    return Due("", when(moment), f"Due {when_in_a_sentence(moment)}")


@register.filter
def pairs(mapping: dict[str, object] | None) -> list[tuple[str, object]]:
    """A mapping's items. In a template, `mapping.items` would find an agent's key called "items"."""
    return list(mapping.items()) if mapping else []


@register.filter
def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…", ".”")) else f"{text}."


@register.filter
def before_colon(summary: str) -> str:
    """A decision's summary without the review's title."""
    return summary.partition(":")[0]


@register.filter
def headline(title: str) -> str:
    """A review's title, with the amount at its end in the viewer's own style."""

    def rewritten(found: re.Match[str]) -> str:
        if (code := found[1].strip()).isalpha() and not is_currency(code):
            return found[0]
        return found[1] + viewer.number_style().written(Decimal(found[2].replace(",", "")))

    return markup.visible(_AMOUNT_IN_A_TITLE.sub(rewritten, title))


@register.filter
def number_example(style: str) -> str:
    return amounts.NumberStyle(style).example


@register.filter
def day(moment: datetime, layout: str = "j M") -> str:
    """A date, without its year if that is this one."""
    local = viewer.local(moment)
    return format_date(local, layout if local.year == viewer.local(timezone.now()).year else f"{layout} Y")


@register.filter
def clock(moment: datetime, layout: str = "H:i") -> str:
    return format_date(viewer.local(moment), layout)


@register.filter
def for_reviewers_of(proposal: Proposal, agent: Agent) -> JsonObject:
    """The proposal as JSON. It leaves out the route where that would give its version away."""
    shown = proposal.as_json()
    if proposal.route and agent.hides_routes:
        del shown["route"]
    return shown


@register.filter
def files_of(receipt: Receipt) -> list[Attachment]:
    return attached_to([receipt])


@register.simple_tag
def evidence_of(snapshot: Snapshot, review_id: UUID | None = None) -> EvidenceView:
    return EvidenceView(review_id, [snapshot])


@register.simple_tag
def action_of(snapshot: Snapshot, review_id: UUID | None = None) -> ActionView:
    return ActionView(review_id, snapshot)
