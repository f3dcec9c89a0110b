"""Turning a broker's address into Celery's settings. Left to itself, kombu checks too little of a certificate."""

import ssl
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from reviews.domain.errors import Invalid
from reviews.domain.words import listed

_REDIS = ("redis", "rediss", "redis+socket", "sentinel")
_RABBITMQ = ("amqp", "amqps", "pyamqp")
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_TLS_OPTIONS = (*_TLS_FILES, "ssl_cert_reqs", "ssl_check_hostname")
_CHECKS = {"required": ssl.CERT_REQUIRED, "optional": ssl.CERT_OPTIONAL, "none": ssl.CERT_NONE}
# With a dead broker, enqueuing must fail quickly: a reviewer's request is waiting for it.
_TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 5}


class Broker(NamedTuple):
    url: str
    transport_options: dict[str, Any]
    tls: dict[str, Any]


def parse_broker(address: str, *, source: str, sentinel_password: str) -> Broker:
    """`address` may list several servers, separated by semicolons. `source` is its name in a message."""
    scheme = address.partition("://")[0]
    if scheme not in (*_REDIS, *_RABBITMQ):
        raise Invalid(f"{source} must be a Redis or RabbitMQ address, such as redis://host:6379/0.")
    url, ours = _take_our_options(address)
    master_name = ours.pop("master_name", "")
    tls = _tls(ours, source) if ours or scheme in ("rediss", "amqps") else {}
    if scheme in _RABBITMQ:
        return Broker(url, {"max_retries": 0}, _for_rabbitmq(tls) if tls else {})
    options: dict[str, Any] = {"max_retries": 0, **_TIMEOUTS}
    if scheme == "sentinel":
        if not master_name:
            raise Invalid(f"{source} must name its master, as in sentinel://host:26379/0?master_name=mymaster.")
        options["master_name"] = master_name
        options["sentinel_kwargs"] = {"password": sentinel_password or None, "ssl": bool(tls), **tls, **_TIMEOUTS}
    return Broker(url, options, tls)


def _take_our_options(address: str) -> tuple[str, dict[str, str]]:
    """Take out the options that apply to every server in the list. Any left in would replace our TLS settings."""
    urls = []
    ours = {}
    for url in address.split(";"):
        base, _, query = url.partition("?")
        others = {}
        for name, value in parse_qsl(query):
            if name == "master_name" or name.startswith("ssl_"):
                ours[name] = value
            else:
                others[name] = value
        urls.append(f"{base}?{urlencode(others)}" if others else base)
    return ";".join(urls), ours


def _tls(given: dict[str, str], source: str) -> dict[str, Any]:
    for name, value in given.items():
        if name not in _TLS_OPTIONS:
            raise Invalid(f"{source} has the option {name}, which is not {listed(_TLS_OPTIONS)}.")
        if name in _TLS_FILES and not Path(value).is_file():
            raise Invalid(f"{source} gives {value} as {name}, and there is no such file.")
    check = _CHECKS.get(given.get("ssl_cert_reqs", "required").lower().removeprefix("cert_"))
    if check is None:
        raise Invalid(f"In {source}, ssl_cert_reqs must be {listed(_CHECKS)}.")
    checks_name = check != ssl.CERT_NONE and given.get("ssl_check_hostname", "").lower() != "false"
    return {**given, "ssl_cert_reqs": check, "ssl_check_hostname": checks_name}


def _for_rabbitmq(tls: dict[str, Any]) -> dict[str, Any]:
    options = {name.removeprefix("ssl_"): value for name, value in tls.items()}
    if options.pop("check_hostname"):
        options["server_hostname"] = None  # kombu fills it in. Without the key, any name passes.
    return options
