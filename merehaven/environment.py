"""Settings as the environment gives them, with a one-line cause for each that is wrong."""

import os
from collections.abc import Collection
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url

from reviews.domain.errors import Invalid
from reviews.domain.words import listed
from reviews.runtime.configfiles import read_env, read_project
from reviews.runtime.server_keys import ServerKey

from .broker_address import Broker, parse_broker
from .home import Home
from .stack.postgres import Cluster

BUILT_IN_BROKER = "database://merehaven"  # The host is a label only.

LOOPBACK = ("127.0.0.1", "localhost", "::1")

FROM_DOTENV = "MEREHAVEN_FROM_DOTENV"
"""The names that `.env` has set. Children of `up` inherit the values, and could not otherwise tell."""

_DOTENV = Path(".env")
# An agent may well have a database and a broker of its own, so each has a second name that is ours alone.
_OUR_NAMES = {"DATABASE_URL": "MEREHAVEN_DATABASE_URL", "CELERY_BROKER_URL": "MEREHAVEN_BROKER_URL"}

_from_dotenv: set[str] = set()


def load_dotenv() -> None:
    """Read `.env` from the working directory. The real environment wins."""
    given = read_env(_DOTENV) if _DOTENV.is_file() else {}
    _from_dotenv.update(given.keys() - os.environ.keys())
    os.environ.update({name: given[name] for name in _from_dotenv & given.keys()})
    os.environ[FROM_DOTENV] = " ".join({*words(FROM_DOTENV), *_from_dotenv})
    shared = _shared_names_in_dotenv()
    if shared and (Path("langgraph.json").is_file() or any(map(_names_dotenv, configs()))):
        # The file is an agent's. Its graphs still see these, but this process and its children use the built-in parts.
        os.environ.update({_OUR_NAMES[name]: "" for name in shared})


def _shared_names_in_dotenv() -> list[str]:
    return [name for name, ours in _OUR_NAMES.items() if name in _from_dotenv and text(name) and ours not in os.environ]


def _names_dotenv(config: str) -> bool:
    file = read_project(Path(config)).env_file
    return file is not None and file.resolve() == _DOTENV.resolve()


def require_own_addresses(config: str) -> None:
    """Refuse `up --config` if `.env` holds that agent's addresses, which other commands would take for ours."""
    if (shared := _shared_names_in_dotenv()) and _names_dotenv(config):
        raise Invalid(
            f"{shared[0]} in .env belongs to the graphs of {config}. Add {_OUR_NAMES[shared[0]]}= to that file, "
            "with Merehaven’s own address, or with nothing for the built-in one."
        )


def _address(name: str) -> tuple[str, str]:
    """An address's value, and its name for a message. Our own variable wins, even when it is empty."""
    name = _OUR_NAMES[name] if _OUR_NAMES[name] in os.environ else name
    return text(name), f"{name} in .env" if name in _from_dotenv else name


def uses_embedded_database() -> bool:
    return not _address("DATABASE_URL")[0]


def database_source() -> str:
    return _address("DATABASE_URL")[1]


def describe_database(home: Home) -> str:
    if uses_embedded_database():
        unused = " DATABASE_URL is left to the agent." if text("DATABASE_URL") else ""
        return f"Its database is the built-in one.{unused}"
    found = database(home)
    host = found.get("OPTIONS", {}).get("host") or found["HOST"] or "localhost"
    return f"Its database is “{found['NAME']}” on {host}, from {database_source()}."


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def configs() -> list[str]:
    """The path of each project's `langgraph.json`."""
    return [path.strip() for path in text("MEREHAVEN_CONFIG").split(os.pathsep) if path.strip()]


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def number(name: str, default: int, *, least: int = 1, most: int | None = None) -> int:
    given = text(name, str(default))
    if not (given.isascii() and given.isdecimal() and least <= int(given[:12]) < 10**10):
        raise Invalid(f"{name} must be a whole number, at least {least}, and not “{given[:40]}”.")
    if most and int(given) > most:
        raise Invalid(f"{name} can be {most:,} at most, and not {given}.")
    return int(given)


def choice(name: str, default: str, *others: str) -> str:
    if (given := text(name, default).lower()) not in (default, *others):
        raise Invalid(f"{name} must be {listed(sorted([default, *others]))}, and not “{given[:40]}”.")
    return given


def secret(name: str, *, shortest: int) -> str:
    if 0 < len(text(name)) < shortest:
        raise Invalid(f"{name} must have at least {shortest} characters. “openssl rand -hex 32” prints a good one.")
    return text(name)


def flag(name: str) -> bool:
    given = text(name, "no").lower()
    if given not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise Invalid(f"{name} must be true or false, and not “{given[:40]}”.")
    return given in ("1", "true", "yes", "on")


def _url(name: str, default: str, schemes: Collection[str], example: str, *, has_path: bool = False) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(text(name, default))
        is_plain = (has_path or not url.path.strip("/")) and not url.query
        if url.scheme in schemes and url.hostname and url.port != 0 and is_plain:
            return url
    raise Invalid(f"{name} must look like {example}.")


def public_url() -> str:
    url = _url("MEREHAVEN_URL", "http://127.0.0.1:8000", ("http", "https"), "https://reviews.example.com")
    return f"{url.scheme}://{url.netloc}"


def web_address(name: str, example: str) -> SplitResult:
    return _url(name, "", ("http", "https"), example, has_path=True)


def traces_url() -> str:
    if not text("MEREHAVEN_TRACES_URL"):
        return ""
    url = web_address("MEREHAVEN_TRACES_URL", "http://collector:4318/v1/traces")
    with suppress(ModuleNotFoundError):
        if find_spec("opentelemetry.sdk.trace") and find_spec("opentelemetry.exporter.otlp.proto.http"):
            return url._replace(path=url.path.rstrip("/") or "/v1/traces").geturl()
    raise Invalid("MEREHAVEN_TRACES_URL needs the extra “traces”. In a checkout: pip install '.[traces]'")


def database(home: Home) -> dict[str, Any]:
    url, source = _address("DATABASE_URL")
    if not url:
        return Cluster(home).django_settings()
    try:
        parsed = dict(dj_database_url.parse(url))
    except ValueError:
        parsed = {}
    if parsed.get("ENGINE") != "django.db.backends.postgresql" or not parsed.get("NAME"):
        raise Invalid(
            f"{source} must look like postgresql://user:password@host:5432/name, with odd characters %-encoded."
        )
    return parsed


def broker() -> Broker:
    """Celery's broker and its options. Unless one is configured, the database itself is the broker."""
    url, source = _address("CELERY_BROKER_URL")
    if not url:
        return Broker(BUILT_IN_BROKER, {}, {})
    return parse_broker(url, source=source, sentinel_password=text("MEREHAVEN_SENTINEL_PASSWORD"))


def server_keys() -> list[ServerKey]:
    keys = []
    for position, entry in enumerate(words("MEREHAVEN_SERVER_KEYS"), 1):
        try:
            keys.append(ServerKey.parse(entry))
        except Invalid as error:  # The entry is not quoted, since it may be a key in place of a name.
            raise Invalid(f"MEREHAVEN_SERVER_KEYS, entry {position}: {error}") from None
    return keys
