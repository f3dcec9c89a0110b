"""The small forms beside a decision: their inputs, and which of those a refusal is about."""

from datetime import datetime, timedelta

from django.http import QueryDict

from ...core.viewer import zone
from ...domain.errors import Invalid, Refusal
from ..draft_fields import COMMENT

MANAGING = ("reassign", "priority", "take_back")
INPUTS = {
    "comment": (COMMENT,),
    "ask": ("note_ask", "note_ask_whom", "note_ask_and_hold"),
    "hold": ("note_hold", "note_hold_for", "note_hold_until"),
    "escalate": ("note_escalate",),
    "hand_over": ("note_hand_over", "note_to"),
    "stand_down": ("note_stand_down",),
    "view": ("view", "amount", "note_view"),
    **dict.fromkeys(MANAGING, ("note_manage_message", "note_manage_to", "note_manage_priority")),
}
"""The inputs of each side form, by its button. They leave the draft once they have been sent."""
HOLD_LENGTHS = {
    "Until someone replies": None,
    "For 1 hour": timedelta(hours=1),
    "For 4 hours": timedelta(hours=4),
    "For 1 day": timedelta(days=1),
    "For 3 days": timedelta(days=3),
    "For 1 week": timedelta(weeks=1),
}


def end_of_hold(post: QueryDict, now: datetime) -> datetime | None:
    """When the hold that the form asks for ends, or None if it waits for a reply."""
    length = post.get("note_hold_for", "")
    typed = post.get("note_hold_until", "").strip()
    if bool(typed) == (length in HOLD_LENGTHS):
        raise Invalid.at("until", "Choose how long, or give a time, and not both." if typed else "Choose how long.")
    if not typed:
        gap = HOLD_LENGTHS[length]
        return now + gap if gap else None
    try:
        moment = datetime.fromisoformat(typed)
    except ValueError:
        raise Invalid.at("until", "Write the time like 2031-01-31 09:30.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone())


def input_refused(intent: str, refusal: Refusal | None) -> str:
    """The id of the side form's input that a refusal is about, or ""."""
    field = next(iter(refusal.fields), "") if isinstance(refusal, Invalid) else ""
    if intent in MANAGING:
        return {"message": "why", "person": "give-to", "team": "give-to", "priority": "priority"}.get(field, "")
    inputs = {
        "message": f"note_{intent}",
        "person": "note_ask_whom" if intent == "ask" else "note_to",
        "until": "note_hold_for",
        "amount": "amount",
        "file": "file",
    }
    return inputs.get(field, "") if intent in INPUTS else ""
