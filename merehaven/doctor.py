"""Checks of an installation. They change nothing, and call only what its own settings name."""

import shutil
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import partial
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.core import checks, mail
from django.core.mail.backends import smtp
from django.utils import timezone

from reviews.accounts.sign_in import needs_first_admin
from reviews.accounts.two_step import unreadable_authenticators
from reviews.audit.log.copies import LATEST, read_copies, require_follows
from reviews.audit.log.tree import keyring, latest_head
from reviews.connections.versions import missing_versions
from reviews.controls.queries import is_restore_stopped, stops
from reviews.domain.errors import Invalid, Refusal, describe_error
from reviews.domain.roles import Role
from reviews.domain.words import counted, listed, shorten
from reviews.models import Part, Person, SelfCheck, Server, Token
from reviews.monitoring.heartbeats import require_shared_keys
from reviews.monitoring.queries.heartbeats import is_broker_down, living
from reviews.monitoring.queries.projects import project_reports, runner_faults, runner_incidents
from reviews.monitoring.queries.storage import database_has_room
from reviews.notifications.outbound import describe_mail_error
from reviews.runtime.server_keys import find_key
from reviews.threads.queries.backlog import busy_backlogs

from . import environment
from .celery import app
from .logs import scrub
from .ownership import RESTORING, has_table, require_ours
from .pooling import connect, require_sessions
from .privileges import excess_power
from .schema import require_up_to_date
from .stack.binaries import CLIENTS, OLDEST, installed

_SECONDS = 5
_LEAST_FREE_BYTES = 10**9


class Level(StrEnum):
    OK = "ok"
    WARN = "warn"
    FAIL = "FAIL"


@dataclass(frozen=True)
class Diagnosis:
    level: Level
    subject: str
    text: str


class _Warning(Exception):
    """A check found something worth knowing, though Merehaven works."""


def examine() -> Iterator[Diagnosis]:
    """Run each check in turn, leaving out those that an earlier failure makes impossible."""
    is_sound = True
    for subject, check in (("database", _database), ("pooling", _pooling), ("schema", _schema)):
        diagnosis = _run(subject, check)
        yield diagnosis
        if diagnosis.level is Level.FAIL or (subject == "schema" and diagnosis.level is Level.WARN):
            is_sound = False
            break
    with_tables: dict[str, Callable[[], str]] = {
        "triggers": _triggers,
        "keys": _keys,
        "log": _log,
        "worker": partial(_processes, Part.WORKER),
        "scheduler": partial(_processes, Part.SCHEDULER),
        "messages": _messages,
        "runners": _runners,
        "isolation": _isolation,
        "backlog": _backlog,
        "accounts": _accounts,
        "agents": _agents,
        "backups": _backups,
    }
    others = {"broker": _broker, "address": _address, "sign-on": _single_sign_on, "email": _email, "disk": _disk}
    for subject, check in ((with_tables if is_sound else {}) | others).items():
        yield _run(subject, check)


def _run(subject: str, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(Level.OK, subject, check())
    except _Warning as warning:
        return Diagnosis(Level.WARN, subject, str(warning))
    except Refusal as refusal:
        return Diagnosis(Level.FAIL, subject, str(refusal))
    except Exception as error:  # Each library has errors of its own, and one must not hide the other checks.
        return Diagnosis(Level.FAIL, subject, scrub(describe_error(error, limit=200)))


def _database() -> str:
    with connect() as direct:
        major = direct.info.server_version // 10_000
        named = ("fsync", "synchronous_commit", "server_encoding", "transaction_read_only")
        fsync, commit, encoding, read_only = (direct.execute(f"SHOW {name}").fetchall()[0][0] for name in named)
        skew = abs(direct.execute("SELECT clock_timestamp()").fetchall()[0][0] - timezone.now())
    for is_wrong, cause in (
        (major < OLDEST, f"PostgreSQL {major} is too old. Merehaven needs {OLDEST} or later."),
        (read_only == "on", "It is read-only. Point DATABASE_URL at the primary."),
        (encoding != "UTF8", f"Its encoding is {encoding}. Create it with UTF8."),
        ("off" in (fsync, commit), "fsync or synchronous_commit is off, so a crash could lose decisions."),
        (skew > timedelta(seconds=_SECONDS), f"Its clock and this machine’s differ by {skew.total_seconds():,.0f} s."),
    ):
        if is_wrong:
            raise Invalid(cause)
    return f"PostgreSQL {major}. {environment.describe_database(settings.MEREHAVEN_HOME)}"


def _pooling() -> str:
    require_sessions()
    return "Each connection keeps its session, as leases and notifications need."


def _schema() -> str:
    with connect() as direct:
        require_ours(direct)
        if not (has_table(direct, "django_migrations") or has_table(direct, RESTORING)):
            raise _Warning("The database is empty. “up” or “prepare” sets it up, and “restore” fills it.")
    require_up_to_date()
    if not database_has_room():
        raise Invalid("The database can store nothing more. Make room on its disk.")
    return "Every migration is applied."


def _triggers() -> str:
    with connect() as direct:
        user = direct.info.user
        power = excess_power(direct)
    if not power:
        return f"The database user “{user}” cannot drop or skip the receipts’ triggers."
    if environment.uses_embedded_database():
        raise _Warning(
            "Merehaven runs the built-in database, so it could drop the receipts’ triggers. "
            "To prevent that, use your own database, with the roles of docs/how-to/operator/deploying.md."
        )
    raise _Warning(
        f"The database user “{user}” {power}. Give the application a role of its own: "
        "see docs/how-to/operator/deploying.md."
    )


def _keys() -> str:
    try:
        require_shared_keys()
    except Refusal:
        if not environment.uses_embedded_database():  # `up` prepares at each start.
            raise
    return f"The log is signed by {keyring().signer.public.label}."


def _log() -> str:
    copies = read_copies(LATEST)
    head = latest_head(keyring())
    for file, note in copies.items():
        require_follows(head, file, note, keyring())
    if (check := SelfCheck.objects.first()) and check.fault_count:
        raise Invalid(f"Its latest self-check found {counted(check.fault_count, 'fault')}. {check.faults[0]}")
    checked = "It has had no self-check yet."
    if check:
        checked = f"It passed its self-check at {check.finished_at:%Y-%m-%d %H:%M} UTC."
    return f"{counted(head.size if head else 0, 'receipt')} sealed. {checked}"


def _processes(part: Part) -> str:
    if count := living()[part]:
        return f"{count} running."
    if environment.uses_embedded_database() and not settings.MEREHAVEN_HOME.is_up():
        raise _Warning("None is running, because “merehaven up” is not.")
    raise Invalid(f"None has been heard from in the last half minute. Start “merehaven {part}”, or read its log.")


def _messages() -> str:
    alive = living()
    if alive[Part.BROKER]:
        return "They get from the scheduler to a worker."
    if not (alive[Part.WORKER] and alive[Part.SCHEDULER]):
        raise _Warning("Trying them takes a worker and a scheduler.")
    if not is_broker_down():
        raise _Warning("None has got through yet, but a worker or a scheduler has only just started.")
    raise Invalid("The scheduler’s do not reach a worker. Check the broker, and that every machine names the same one.")


def _runners() -> str:
    if faults := runner_faults():
        raise Invalid(scrub(" ".join(faults)))
    lines = [
        f"{worker} has “{report.name}” ({report.versions or 'starting'}, at {report.python})."
        for worker, report in project_reports()
        if report.python
    ]
    if incidents := runner_incidents():
        raise _Warning(" ".join([*incidents[-3:], *lines]))
    return " ".join(lines) or "No worker is hosting a project."


def _isolation() -> str:
    reports = [report for _, report in project_reports() if report.python]
    if sharing := sorted({f"“{report.name}”" for report in reports if not report.user}):
        raise _Warning(
            f"The runners of {listed(sharing, 'and')} share Merehaven’s operating-system user. They are given none of "
            "its secrets, but could read its files. To prevent that, set MEREHAVEN_RUNNER_USER."
        )
    users = sorted({f"“{report.user}”" for report in reports})
    return f"Runners have their own user, {listed(users, 'and')}." if users else "No runner is running."


def _backlog() -> str:
    backlogs = busy_backlogs(timezone.now())
    text = ". ".join(backlog.summary for backlog in backlogs)
    if any(backlog.is_stalled for backlog in backlogs):
        raise _Warning(f"Work is waiting that nothing runs. {text}.")
    return f"{text}." if text else "Nothing is running or waiting."


def _accounts() -> str:
    if needs_first_admin():
        raise _Warning("There is no admin. Make one with: merehaven user NAME --role admin")
    if names := unreadable_authenticators():
        who = shorten(listed(names, "and"), 200)
        raise _Warning(
            f"The codes of {who} cannot be checked. Put the earlier secret key in MEREHAVEN_OLD_SECRET_KEYS."
        )
    soon = (timezone.now(), timezone.now() + timedelta(days=14))
    expiring = Token.objects.filter(revoked_at=None, expires_at__range=soon).values_list("person__username", flat=True)
    if names := sorted(set(expiring)):
        raise _Warning(f"Tokens of {shorten(listed(names, 'and'), 200)} expire within 14 days.")
    active = Person.objects.filter(is_active=True)
    if not active.filter(role=Role.MANAGER).exists():
        raise _Warning("There is no manager, so nobody can use the stop switch.")
    return f"{active.count():,} active."


def _agents() -> str:
    if is_restore_stopped():
        raise _Warning(
            "A restore has stopped every agent. Polling and outgoing messages wait until a manager lifts it."
        )
    for keyed in Server.objects.filter(is_active=True).exclude(api_key_variable=""):
        find_key(settings.MEREHAVEN_SERVER_KEYS, variable=keyed.api_key_variable, url=keyed.url)
    if server := Server.objects.filter(is_active=True, failures__gt=0).first():
        raise Invalid(f"The Agent Server at {server} does not answer. {server.cause}")
    if missing := missing_versions():
        raise Invalid(" ".join(missing))
    if switch := stops().first():
        raise _Warning(f"{switch.scope} is stopped.")
    return "None is stopped, and no Agent Server is failing."


def _backups() -> str:
    with connect() as direct:
        major = direct.info.server_version // 10_000
    if folder := installed(settings.MEREHAVEN_HOME.path, major=major, programs=CLIENTS):
        return f"pg_dump {major} is in {folder}."
    raise _Warning(f"This machine has no pg_dump {major}, so “backup” would have to download it.")


def _broker() -> str:
    if settings.CELERY_BROKER_URL == environment.BUILT_IN_BROKER:
        return "The queues are in the database."
    with app.connection_for_write(connect_timeout=_SECONDS) as link:
        where = f"{link.transport.driver_type} at {link.hostname}:{link.port or link.transport.default_port}"
        try:
            link.ensure_connection(max_retries=0)
        except Exception as error:
            raise Invalid(f"Cannot use {where}. {scrub(describe_error(error, limit=160))}") from None
    return f"{where} answers."


def _fetch(url: str) -> httpx.Response:
    is_local = urlsplit(url).hostname in environment.LOOPBACK
    return httpx.get(url, timeout=_SECONDS, verify=ssl.create_default_context(), trust_env=not is_local)


def _address() -> str:
    url = settings.MEREHAVEN_URL
    if not settings.SECURE_SSL_REDIRECT:
        if urlsplit(url).hostname not in environment.LOOPBACK:
            raise Invalid(f"{url} would carry passwords in the clear. Put it behind TLS, and say so in MEREHAVEN_URL.")
        return "For this machine only. To serve others, set MEREHAVEN_URL to an https address."
    if faults := checks.run_checks(include_deployment_checks=True):
        raise Invalid(f"“check --deploy” reports {faults[0].id}: {shorten(str(faults[0].msg), 200)}")
    try:
        reply = _fetch(f"{url}/sign-in/")
    except httpx.HTTPError as error:
        raise _Warning(f"{url} cannot be reached from this machine. {describe_error(error, limit=160)}") from None
    if reply.headers.get("location") == f"{url}/sign-in/":
        raise Invalid(f"{url} redirects to itself. Have the proxy send “X-Forwarded-Proto: https”.")
    if reply.status_code != 200:
        raise _Warning(f"{url}/sign-in/ answers {reply.status_code}.")
    return f"{url} answers over TLS, and “check --deploy” is clean."


def _single_sign_on() -> str:
    if not (oidc := settings.MEREHAVEN_OIDC):
        return "Local accounts only."
    try:
        issuer = _fetch(oidc.discovery_url).raise_for_status().json()["issuer"]
    except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
        raise Invalid(f"{oidc.discovery_url} describes no provider. {describe_error(error, limit=120)}") from None
    return f"{issuer} answers. It must allow the redirect URI {settings.MEREHAVEN_URL}/sign-in/sso/callback/"


def _email() -> str:
    if not settings.MEREHAVEN_SENDS_EMAIL:
        return "None is sent, so only admins can reset passwords."
    try:
        with mail.get_connection() as backend:
            if isinstance(backend, smtp.EmailBackend):
                return "The mail server answers."
            return f"{settings.EMAIL_BACKEND} starts. To try it, send a test to an address in the admin."
    except Exception as error:  # Each backend has errors of its own.
        raise Invalid(f"The mail server does not take us. {describe_mail_error(error)}") from None


def _disk() -> str:
    home = settings.MEREHAVEN_HOME
    home.create()
    free = shutil.disk_usage(home.path).free
    if free < _LEAST_FREE_BYTES:
        raise _Warning(f"Only {free / 1e6:,.0f} MB is free under {home.path}.")
    return f"{free / 1e9:,.0f} GB is free under {home.path}."
