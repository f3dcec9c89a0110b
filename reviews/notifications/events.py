"""The kinds of notification. Webhooks and stored addresses name them by value, so never change one."""

from enum import StrEnum


class Event(StrEnum):
    REVIEW_OPENED = "review.opened"
    REVIEW_ASSIGNED = "review.assigned"
    REVIEW_NEARLY_DUE = "review.nearly_due"
    REVIEW_ESCALATED = "review.escalated"
    REVIEW_TIMED_OUT = "review.timed_out"
    LOOK_DISPUTED = "review.disputed"
    THREAD_FINISHED = "thread.finished"
    THREAD_FAILED = "thread.failed"
    ALARM_RAISED = "alarm.raised"
    CONTROL_CHANGED = "control.changed"
