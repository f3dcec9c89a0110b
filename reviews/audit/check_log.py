"""The log's self-check, and its alarm."""

import hashlib
import logging
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from django.db import InterfaceError, OperationalError, transaction

from ..controls.alarms import raise_alarm
from ..domain.errors import Refusal
from ..models import Alarm, AlarmKind, SelfCheck
from .log.copies import copy_head
from .log.examine import examine
from .log.extend import lock_log
from .log.tree import keyring
from .seal import seal

_FAULTS_KEPT = 100

logger = logging.getLogger(__name__)


class _Faults:
    def __init__(self) -> None:
        self.count = 0
        self.digest = hashlib.sha256()
        self.first: list[str] = []

    def add(self, faults: list[str]) -> None:
        for fault in faults:
            if fault not in self.first:
                self.count += 1
                self.digest.update(fault.encode(errors="replace"))
                if len(self.first) < _FAULTS_KEPT:
                    self.first.append(fault)


def check_log(
    *,
    clock: Callable[[], datetime],
    heads: Mapping[Path, str] | None = None,
    on_step: Callable[[int, int], object] = lambda done, size: None,
) -> SelfCheck:
    """Check every receipt, hash and head, and these further heads too."""
    faults = _Faults()
    size = 0
    try:
        if head := seal(now=clock()):
            faults.add(copy_head(head, now=clock()))
    except Exception as error:
        faults.add([_as_fault(error)])
    try:
        for step in examine(keyring(), heads or {}):
            faults.add(step.faults)
            size = step.size
            on_step(step.done, size)
    except Exception as error:
        faults.add([_as_fault(error)])
    return _record(faults, size, clock())


def _as_fault(error: Exception) -> str:
    """Word an error as a fault, so that an unreadable row raises the alarm and does not merely stop the check."""
    if isinstance(error, OperationalError | InterfaceError):
        raise error
    return str(error) if isinstance(error, Refusal) else f"A part of it cannot be read ({type(error).__name__})."


def _record(faults: _Faults, size: int, now: datetime) -> SelfCheck:
    check = SelfCheck(
        pk=1,
        finished_at=now,
        size=size,
        fault_count=faults.count,
        faults=faults.first,
        digest=faults.digest.hexdigest(),
    )
    with transaction.atomic():
        lock_log()
        is_news = not SelfCheck.objects.filter(digest=check.digest).exists()
        check.save()
        if faults.count and is_news:
            text = f"The log of receipts failed its self-check. {faults.first[0]}"
            if faults.count > 1:
                text += f" There are {faults.count:,} faults in all."
            logger.error("%s", text)
            if not Alarm.objects.filter(kind=AlarmKind.DAMAGED_LOG, cleared_at=None).update(text=text):
                raise_alarm(AlarmKind.DAMAGED_LOG, text, agent=None, thread=None, now=now)
    return check
