"""Template filters, built in to every template."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django import template
from django.utils import timezone
from django.utils.dateformat import format as format_date

from ..core import changes
from ..core.paging import COUNT_CAP
from ..domain import amounts, references, words
from ..domain.urgency import NEARLY_DUE, Risk
from ..models import ThreadStatus
from . import markup

register = template.Library()
register.filter("labelled", markup.labelled)
register.filter("markdown", markup.markdown)
register.filter("raw_json", markup.raw_json)
register.filter("visible", markup.visible)
register.filter("label", words.label)
register.filter("minutes", words.minutes_as_words)
register.filter("node_label", words.node_label)
register.filter("reference", references.reference_of)
register.filter("shown_args", changes.shown_args)

_RISK_TONES = {Risk.HIGH: "bad", Risk.MEDIUM: "warn", Risk.LOW: "ok"}
_STATUS_TONES = {
    ThreadStatus.FAILED: "bad",
    ThreadStatus.CANCELLED: "plain",
    ThreadStatus.FINISHED: "ok",
    ThreadStatus.WAITING: "warn",
}


@register.filter
def money(amount: Decimal | None, currency: str) -> str:
    return "" if amount is None else amounts.format_money(amount.normalize(), currency)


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
    local = timezone.localtime(moment)
    days = (local.date() - timezone.localdate()).days
    named = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}
    day = named.get(days) or format_date(local, "D" if 0 < days < 7 else "j M Y")
    return f"{day} {local:%H:%M}"


@register.filter
def exactly(moment: datetime | str) -> str:
    """Format a time in full, for records in which "today" would not stay true."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return format_date(timezone.localtime(moment), "j M Y, H:i:s T")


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
    text = when(moment)
    return Due("", text, "Due " + text.replace("To", "to", 1))


@register.filter
def pairs(mapping: dict[str, object] | None) -> list[tuple[str, object]]:
    """A mapping's items. In a template, `mapping.items` would find an agent's key called "items"."""
    return list(mapping.items()) if mapping else []


@register.filter
def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


@register.filter
def before_colon(summary: str) -> str:
    """A decision's summary without the review's title."""
    return summary.partition(":")[0]
