"""The kinds of notification.

To add one, add it to `Event`, and call `notify.announce` with it where it happens. The admin's form for an address
then offers it. Add it to `TOPICS` too, unless it calls people to work that `clear_notifications` later clears.
Announce nothing about a probe. `responsibility.managers_in([review.team_id])` gives the managers to tell.
List it in docs/reference/notifications.md. Webhooks and stored addresses name events by value, so never change one.
"""

from enum import StrEnum

from ..models.notification import Topic


class Event(StrEnum):
    REVIEW_OPENED = "review.opened"
    REVIEW_ASSIGNED = "review.assigned"
    REVIEW_NEARLY_DUE = "review.nearly_due"
    REVIEW_ESCALATED = "review.escalated"
    REVIEW_TIMED_OUT = "review.timed_out"
    REVIEW_ASKED = "review.asked"
    REVIEW_ANSWERED = "review.answered"
    LOOK_DISPUTED = "review.disputed"
    THREAD_FINISHED = "thread.finished"
    THREAD_FAILED = "thread.failed"
    ALARM_RAISED = "alarm.raised"
    CONTROL_CHANGED = "control.changed"
    REQUEST_DECIDED = "request.decided"
    REQUEST_WITHDRAWN = "request.withdrawn"


REQUEST_EVENTS = (Event.REQUEST_DECIDED, Event.REQUEST_WITHDRAWN)
"""Those that only a service's own webhook hears, through `notify.tell_service`. It hears no others."""


TOPICS = {
    Event.REVIEW_ESCALATED: Topic.ESCALATION,
    Event.REVIEW_TIMED_OUT: Topic.NEWS,
    Event.REVIEW_ANSWERED: Topic.NEWS,
    Event.THREAD_FINISHED: Topic.NEWS,
}
"""Each event's topic, which decides what clears its notifications. Any other event's is `Topic.WORK`."""
