"""Stored data: one file for each noun. Operations change it; queries read it."""

from .agent import Agent, Server, Stage
from .alarm import Alarm, AlarmKind
from .checklist import Checklist, ChecklistItem
from .claim import Claim, ClaimEnd, Draft
from .decision import Decision
from .log import CopiedHead, Leaf, SelfCheck, TreeHead, Unsealed
from .notification import Notification
from .pause import LIVE, UNDELIVERED, Pause, PauseStatus
from .person import Person, Token
from .policy import Policy
from .receipt import CONTROL_KINDS, ActorType, Details, Erased, Receipt, ReceiptKind
from .review import QUEUE_ORDER, Review, ReviewStatus
from .team import GENERAL, Team
from .thread import Run, RunKind, RunStatus, Thread, ThreadStatus, Trouble

__all__ = [
    "CONTROL_KINDS",
    "GENERAL",
    "LIVE",
    "QUEUE_ORDER",
    "UNDELIVERED",
    "ActorType",
    "Agent",
    "Alarm",
    "AlarmKind",
    "Checklist",
    "ChecklistItem",
    "Claim",
    "ClaimEnd",
    "CopiedHead",
    "Decision",
    "Details",
    "Draft",
    "Erased",
    "Leaf",
    "Notification",
    "Pause",
    "PauseStatus",
    "Person",
    "Policy",
    "Receipt",
    "ReceiptKind",
    "Review",
    "ReviewStatus",
    "Run",
    "RunKind",
    "RunStatus",
    "SelfCheck",
    "Server",
    "Stage",
    "Team",
    "Thread",
    "ThreadStatus",
    "Token",
    "TreeHead",
    "Trouble",
    "Unsealed",
]
