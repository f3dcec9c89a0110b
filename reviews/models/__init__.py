"""Stored data: one file for each noun. Operations change it; queries read it."""

from .absence import Absence, AbsenceStatus
from .account_request import AccountChange, AccountRequest
from .address import Address, AddressKind, Dispatch
from .agent import Agent, Promotion, Server, Spend, Stage
from .alarm import Alarm, AlarmKind
from .attachment import FileUse, PagePicture, StoredFile
from .blind_view import BlindView
from .checklist import Checklist, ChecklistItem
from .claim import Claim, ClaimEnd, Draft
from .decision import Decision
from .deployment import (
    BrokerMessage,
    Deployment,
    Heartbeat,
    HistoryRequest,
    Lease,
    ModelUsage,
    Part,
    Tally,
    ThreadEvent,
)
from .erasure import DryRun, LegalHold, RemoteDeletion
from .figures import DAYS_KEPT, DayFigures, Uncounted
from .judge import Judge, JudgeRating, JudgeScore, ScoresSeen, ScoreStatus
from .log import CopiedHead, Leaf, SelfCheck, TreeHead, Unsealed
from .notification import Notification
from .pause import LIVE, UNDELIVERED, Pause, PauseStatus
from .person import Person, Token
from .policy import Policy
from .probe import Probe, ProbeCase, Retraining
from .receipt import CONTROL_KINDS, ActorType, Details, Erased, Receipt, ReceiptKind
from .release import STEPS, Canary, CanaryStatus, CanaryThread, Pilot, ReleaseRequest, Version
from .request import AgentRequest, RequestStatus
from .review import ERASED_TITLE, QUEUE_ORDER, DecidedBy, Review, ReviewStatus, Unreported
from .review_key import ReviewKey, Unindexed
from .saved_view import SavedView
from .second_look import LookStatus, SecondLook
from .staffing import CountedDay, StaffingDay, StaffingTotal, WeeklySummary
from .stop import Stop
from .team import GENERAL, OVERSIGHT_SETTINGS, CapLift, Limit, Team
from .teamwork import Enquiry, OnHold
from .thread import UNSETTLED, Acting, Batch, Hold, Precedence, Run, RunKind, RunStatus, Thread, ThreadStatus, Trouble

__all__ = [
    "CONTROL_KINDS",
    "DAYS_KEPT",
    "ERASED_TITLE",
    "GENERAL",
    "LIVE",
    "OVERSIGHT_SETTINGS",
    "QUEUE_ORDER",
    "STEPS",
    "UNDELIVERED",
    "UNSETTLED",
    "Absence",
    "AbsenceStatus",
    "AccountChange",
    "AccountRequest",
    "Acting",
    "ActorType",
    "Address",
    "AddressKind",
    "Agent",
    "AgentRequest",
    "Alarm",
    "AlarmKind",
    "Batch",
    "BlindView",
    "BrokerMessage",
    "Canary",
    "CanaryStatus",
    "CanaryThread",
    "CapLift",
    "Checklist",
    "ChecklistItem",
    "Claim",
    "ClaimEnd",
    "CopiedHead",
    "CountedDay",
    "DayFigures",
    "DecidedBy",
    "Decision",
    "Deployment",
    "Details",
    "Dispatch",
    "Draft",
    "DryRun",
    "Enquiry",
    "Erased",
    "FileUse",
    "Heartbeat",
    "HistoryRequest",
    "Hold",
    "Judge",
    "JudgeRating",
    "JudgeScore",
    "Leaf",
    "Lease",
    "LegalHold",
    "Limit",
    "LookStatus",
    "ModelUsage",
    "Notification",
    "OnHold",
    "PagePicture",
    "Part",
    "Pause",
    "PauseStatus",
    "Person",
    "Pilot",
    "Policy",
    "Precedence",
    "Probe",
    "ProbeCase",
    "Promotion",
    "Receipt",
    "ReceiptKind",
    "ReleaseRequest",
    "RemoteDeletion",
    "RequestStatus",
    "Retraining",
    "Review",
    "ReviewKey",
    "ReviewStatus",
    "Run",
    "RunKind",
    "RunStatus",
    "SavedView",
    "ScoreStatus",
    "ScoresSeen",
    "SecondLook",
    "SelfCheck",
    "Server",
    "Spend",
    "StaffingDay",
    "StaffingTotal",
    "Stage",
    "Stop",
    "StoredFile",
    "Tally",
    "Team",
    "Thread",
    "ThreadEvent",
    "ThreadStatus",
    "Token",
    "TreeHead",
    "Trouble",
    "Uncounted",
    "Unindexed",
    "Unreported",
    "Unsealed",
    "Version",
    "WeeklySummary",
]
