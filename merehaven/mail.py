"""The mail settings: an SMTP server's URL, or any Django email backend with the settings that it reads."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import global_settings

from reviews.domain.errors import Invalid
from reviews.domain.values import strings_in

from .environment import text

_SMTP_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
_TIMEOUT_SECONDS = 10
_SHORTEST_SECRET = 12


@dataclass(frozen=True)
class Mail:
    is_on: bool
    django_settings: dict[str, Any]
    secrets: list[str]
    """The values that a backend's error message must not be allowed to show."""


def read(*, taken: Collection[str]) -> Mail:
    """Read the mail settings from the environment. `taken` names the settings that a backend's may not replace."""
    server = _server()
    backend = _backend()
    options = _options(taken)
    is_on = bool(server or backend)
    if options and not is_on:
        raise Invalid("MEREHAVEN_EMAIL_OPTIONS needs MEREHAVEN_EMAIL_BACKEND or MEREHAVEN_EMAIL_URL.")
    defaults = {
        "EMAIL_BACKEND": backend or _SMTP_BACKEND,
        "EMAIL_TIMEOUT": _TIMEOUT_SECONDS,
        "DEFAULT_FROM_EMAIL": text("MEREHAVEN_EMAIL_FROM", "merehaven@localhost"),
    }
    values = strings_in([options, server.get("EMAIL_HOST_PASSWORD")])
    secrets = [each for each in values if len(each) >= _SHORTEST_SECRET]
    return Mail(is_on, defaults | server | options, secrets)


def _server() -> dict[str, Any]:
    if not (given := text("MEREHAVEN_EMAIL_URL")):
        return {}
    with suppress(ValueError):
        url = urlsplit(given)
        if url.scheme in _PORTS and url.hostname and url.port != 0 and not (url.path.strip("/") or url.query):
            return {
                "EMAIL_HOST": url.hostname,
                "EMAIL_PORT": url.port or _PORTS[url.scheme],
                "EMAIL_HOST_USER": unquote(url.username or ""),
                "EMAIL_HOST_PASSWORD": unquote(url.password or ""),
                "EMAIL_USE_TLS": url.scheme == "smtp+tls",
                "EMAIL_USE_SSL": url.scheme == "smtps",
            }
    raise Invalid(
        "MEREHAVEN_EMAIL_URL must look like smtp+tls://user:password@host:587 (or smtp:// or smtps://), "
        "with odd characters %-encoded."
    )


def _backend() -> str:
    """The backend's path. It is not imported yet, since its module may read the settings that are being made."""
    if not (path := text("MEREHAVEN_EMAIL_BACKEND")):
        return ""
    package, *rest = path.split(".")
    if not rest or not all(name.isidentifier() for name in (package, *rest)):
        raise Invalid(f"MEREHAVEN_EMAIL_BACKEND must be the dotted path of a class, such as {_SMTP_BACKEND}.")
    if find_spec(package) is None:
        raise Invalid(f"MEREHAVEN_EMAIL_BACKEND names the package “{package}”, which is not installed.")
    return path


def _options(taken: Collection[str]) -> dict[str, Any]:
    try:
        options = json.loads(text("MEREHAVEN_EMAIL_OPTIONS", "{}"))
    except (ValueError, RecursionError):
        options = None
    if not isinstance(options, dict):
        raise Invalid('MEREHAVEN_EMAIL_OPTIONS must be a JSON object, such as {"MSGRAPH_TENANT_ID": "…"}.')
    for name in options:
        if not re.fullmatch(r"[A-Z][A-Z0-9_]*", name):
            raise Invalid(
                f"MEREHAVEN_EMAIL_OPTIONS holds Django settings, which are in capitals. “{name[:40]}” is not."
            )
        is_for_mail = name.startswith("EMAIL_") and name != "EMAIL_BACKEND"
        is_reserved = name in taken or hasattr(global_settings, name) or name.startswith(("MEREHAVEN_", "CELERY_"))
        if is_reserved and not is_for_mail:
            raise Invalid(f"MEREHAVEN_EMAIL_OPTIONS is for the email backend’s own settings, and cannot change {name}.")
    return options
