"""Processes saying that they are alive, and joining an installation whose keys they share."""

import os
import socket
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import Case, F, Q, When
from django.db.models.functions import Now
from django.utils.crypto import salted_hmac

from ..audit.log.notes import BadNote, Head, Keyring, UnknownSigner
from ..audit.log.tree import keyring
from ..core import background
from ..domain.errors import Conflict
from ..models import BrokerMessage, Deployment, Heartbeat, HistoryRequest, Part, Tally, ThreadEvent, TreeHead
from ..runtime.hosted.reports import report_projects
from .queries.heartbeats import BEAT_SECONDS, living

_LONGEST_GAP = timedelta(seconds=2 * BEAT_SECONDS)
_KEPT = timedelta(days=7)
_EVENTS_KEPT = timedelta(minutes=10)
# With no worker, the broker's messages would pile up. The sweeper enqueues again whatever is outstanding.
_MESSAGES_KEPT = timedelta(minutes=1)


def _this_process() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def beat(part: Part, *, has_stopped: bool = False) -> None:
    process = _this_process()
    projects = [each.as_json() for each in report_projects()] if part is Part.WORKER else []
    is_unbroken = Q(has_stopped=False, seen_at__range=(Now() - _LONGEST_GAP, Now()))
    alive_since = Case(When(is_unbroken, then=F("alive_since")), default=Now())
    row = Heartbeat.objects.filter(part=part, process=process)
    if not row.update(seen_at=Now(), alive_since=alive_since, has_stopped=has_stopped, projects=projects):
        first = Heartbeat(part=part, process=process, seen_at=Now(), has_stopped=has_stopped, projects=projects)
        Heartbeat.objects.bulk_create([first], ignore_conflicts=True)


def beat_as_scheduler() -> None:
    """Record the scheduler's heartbeat, test the broker if a worker can answer, and delete expired rows."""
    beat(Part.SCHEDULER)
    if living()[Part.WORKER]:
        background.enqueue(background.BEAT)
    Heartbeat.objects.filter(seen_at__lt=Now() - _KEPT).delete()
    BrokerMessage.objects.filter(sent_at__lt=Now() - _MESSAGES_KEPT).delete()
    ThreadEvent.objects.filter(at__lt=Now() - _EVENTS_KEPT).delete()
    HistoryRequest.objects.filter(asked_at__lt=Now() - _MESSAGES_KEPT).delete()
    Tally.objects.filter(ends_at__lt=Now()).delete()
    Session.objects.filter(expire_date__lt=Now()).delete()


def knows_signer(note: str, keys: Keyring) -> bool:
    """Whether one of the keys signed the head, as rotated keys share a name. Damage is the self-check's to report."""
    try:
        Head.open(note, keys.public)
    except BadNote as fault:
        return not isinstance(fault, UnknownSigner)
    return True


def secret_key_digest(secret_key: str) -> str:
    return salted_hmac("merehaven.deployment", "", secret=secret_key, algorithm="sha256").hexdigest()


def record_deployment() -> None:
    keys = {"secret_key_digest": secret_key_digest(settings.SECRET_KEY), "log_name": keyring().signer.name}
    Deployment.objects.update_or_create(pk=1, defaults={"prepared_at": Now()} | keys)


def require_shared_keys() -> None:
    """Refuse a machine whose keys differ: it would sign people out at random, or fail to seal the log."""
    if (deployment := Deployment.objects.first()) is None:
        raise Conflict("This database has not been prepared. Run “merehaven prepare” first.")
    keys = keyring()
    head = TreeHead.objects.order_by("size").last()
    if head and deployment.log_name == keys.signer.name and not knows_signer(head.note, keys):
        raise Conflict("MEREHAVEN_LOG_KEY is from before the log’s key was rotated. Set it alike on every machine.")
    for name, is_same in (
        ("MEREHAVEN_SECRET_KEY", deployment.secret_key_digest == secret_key_digest(settings.SECRET_KEY)),
        ("MEREHAVEN_LOG_KEY", deployment.log_name == keys.signer.name),
    ):
        if not is_same:
            raise Conflict(
                f"{name} differs from the one that “merehaven prepare” last ran with. Set it alike on every machine."
            )
