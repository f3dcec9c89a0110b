import gc
import socket
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterable, Iterator
from contextlib import closing
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from merehaven.stack import parent_pipe
from merehaven.stack.limits import allow_many_files
from reviews.core import turns
from reviews.domain.errors import Invalid
from reviews.management import base
from reviews.runtime.hosted import fleet
from reviews.threads.waiting import MOST_WAITING
from reviews.web.middleware import body_limit

_BLOCK_BYTES = 1 << 20
_AT_ONCE = 8
_SPARE_THREADS = 64
"""Threads start as they are needed. These are the ones that waiting callers can never have."""


class _Log(Logger):  # type: ignore[misc]
    """gunicorn's own lines go through our formatter."""

    def setup(self, cfg: object) -> None:
        self.error_log.propagate = True


def _with_lengths(application: WSGIApplication) -> WSGIApplication:
    """Give a chunked body a length, or Django takes it for empty. One byte past the limit gets it refused."""

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "chunked" not in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
            return application(environ, start_response)
        most = body_limit(environ["PATH_INFO"], environ.get("CONTENT_TYPE", "")) + 1
        with SpooledTemporaryFile(_BLOCK_BYTES) as body:
            while block := environ["wsgi.input"].read(min(_BLOCK_BYTES, most - body.tell())):
                body.write(block)
            environ["CONTENT_LENGTH"] = str(body.tell())
            environ["wsgi.input"] = body
            body.seek(0)
            return application(environ, start_response)

    return respond


def _in_turns(application: WSGIApplication) -> WSGIApplication:
    """Serve a few requests at a time. One that waits for a thread gives up its turn, and so keeps no page waiting."""
    serving = turns.Turns(_AT_ONCE)

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterator[bytes]:
        with turns.taking(serving):
            body: Any = application(environ, start_response)
            with closing(body):
                yield from (chunk for chunk in body)

    return respond


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # Import every view before forking, so that the processes share that memory. No connection is open yet.
        get_resolver().check()
        application = get_wsgi_application()
        gc.freeze()  # A collection that walked it would be slow, and would give each process its own copy.
        return _in_turns(_with_lengths(application))


def _listen(bind: str) -> int:
    """Bind the socket here rather than in gunicorn, so that a mistake is reported in one line."""
    try:
        address = urlsplit(f"//{bind}")
        if not address.hostname or address.port is None:
            raise ValueError("it is not HOST:PORT")
        family = socket.AF_INET6 if ":" in address.hostname else socket.AF_INET
        return socket.create_server((address.hostname, address.port), family=family, backlog=1024).detach()
    except (OSError, ValueError) as error:
        raise Invalid(f"Cannot listen on “{bind}”: {getattr(error, 'strerror', '') or error}.") from None


class Command(base.Command):
    help = "Serve the pages and the API. On SIGTERM it finishes the requests under way. `up` runs this."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="default 127.0.0.1:8000")
        parser.add_argument("--fd", type=int, help=SUPPRESS)  # The socket on which `up` is listening.

    def handle(self, *args: Any, bind: str, fd: int | None, **options: Any) -> None:
        fleet.bar()
        allow_many_files()
        _Server(
            {
                "bind": f"fd://{fd or _listen(bind)}",
                "workers": settings.MEREHAVEN_WEB_PROCESSES,
                "worker_class": "gthread",
                "threads": MOST_WAITING + _SPARE_THREADS,
                "worker_connections": 4 * MOST_WAITING,
                "preload_app": True,
                "post_fork": lambda server, worker: parent_pipe.watch(),
                "graceful_timeout": 3 if fd else 25,
                "logger_class": _Log,
                "secure_scheme_headers": {},  # Django decides whether to believe a proxy.
                "control_socket_disable": True,
            }
        ).run()
