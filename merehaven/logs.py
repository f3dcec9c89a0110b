"""Log lines, as JSON or as text. They carry ids, and leave out whatever could hold a secret or a customer's words."""

import logging
import os
import re
from urllib.parse import unquote

import structlog
from structlog.typing import EventDict

from reviews.domain.masking import mask_text
from reviews.runner.graph_errors import frames_of
from reviews.runtime import catalog

_OURS = ("merehaven", "reviews")
_EXTRAS = ("duration_ms", "person_id", "status")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_URL_PASSWORD = re.compile(r"(?<=://)([^\s/:@]*:)([^\s/]+)(?=@)")
_UNSAFE = re.compile(r"\bmh_[\w-]{20,}|(?<=Bearer )\S{16,}|(?<=DETAIL:).*|(?<=input_value=).*", re.DOTALL)


def _secrets() -> set[str]:
    """The environment's secrets. Each project's count too, so they are read each time."""
    variables = [pair for each in (os.environ, *catalog.environments) for pair in each.items()]
    found = {value for name, value in variables if _SECRET_NAME.search(name)}
    in_urls = {match[2] for _, value in variables if "://" in value for match in _URL_PASSWORD.finditer(value)}
    return {secret for secret in found | in_urls | set(map(unquote, in_urls)) if len(secret) >= 12}


def scrub(text: str) -> str:
    for secret in _secrets():
        text = text.replace(secret, "[secret]")
    return mask_text(_UNSAFE.sub("[withheld]", _URL_PASSWORD.sub(r"\1[secret]", text)))


def _make_safe(logger: object, method: str, line: EventDict) -> EventDict:
    record: logging.LogRecord = line["_record"]
    message = str(line.pop("event"))
    is_ours = record.name.partition(".")[0] in _OURS
    line.pop("stack_info", None)
    if error := line.pop("exc_info", (None, None))[1]:
        line["traceback"] = frames_of(error)
        if not is_ours:  # Libraries quote the error's text, or the request's address, in the message too.
            message = f"{type(error).__name__} was raised."
    if path := getattr(getattr(record, "request", None), "path", ""):
        message = message.replace(path, "[address]")
    line["message"] = scrub(message[:4000])
    return line


def _as_text(logger: object, method: str, line: EventDict) -> str:
    start = "{} {} {}: {}".format(*(line.pop(key) for key in ("time", "level", "logger", "message")))
    frames = line.pop("traceback", "")
    words = " ".join([start, *(f"{key}={value}" for key, value in line.items())])
    # One event must not be able to pass for two.
    return "".join(char if char.isprintable() else " " for char in words) + (f"\n{frames}" if frames else "")


def formatter(*, as_json: bool) -> logging.Formatter:
    return structlog.stdlib.ProcessorFormatter(
        processors=[
            structlog.processors.TimeStamper("iso", key="time"),
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            _make_safe,
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.ExtraAdder(_EXTRAS),
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.JSONRenderer() if as_json else _as_text,
        ]
    )


class HasACause(logging.Filter):
    """Keeps only records with an exception. Django also logs each deliberate 5xx, which the request's line covers."""

    def filter(self, record: logging.LogRecord) -> bool:
        return bool(record.exc_info)
