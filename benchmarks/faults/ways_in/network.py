"""A proxy on loopback that loses some requests, and the replies to others."""

import random
import re
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from .kinds import Kind
from .record import Fault

_ONLY_READS = re.compile(r".*/(search|history|count)")
"""An Agent Server takes these as POST. Losing a read would swell the count of faults, and test nothing."""


@dataclass
class Losses:
    rng: random.Random
    faults: list[Fault]
    odds: float = 0
    """The chance that a write is lost, or its reply. Three times in four it is the reply."""

    def draw(self, method: str, path: str) -> Kind | None:
        if method != "POST" or _ONLY_READS.fullmatch(path) or self.rng.random() >= self.odds:
            return None
        return self.rng.choices([Kind.REPLY_LOST, Kind.REQUEST_LOST], [3, 1])[0]


class Proxy(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, upstream: Callable[[], str], losses: Losses) -> None:
        """`upstream` gives the address to pass requests on to, which changes when Merehaven restarts."""
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = upstream
        self.losses = losses
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()


class _Relay(BaseHTTPRequestHandler):
    server: Proxy

    def relay(self) -> None:
        """Returning with no reply closes the connection, as a broken network would."""
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        losses = self.server.losses
        loss = losses.draw(self.command, self.path)
        with (
            suppress(OSError, HTTPException),
            closing(HTTPConnection(urlsplit(self.server.upstream()).netloc, timeout=120)) as upstream,
        ):
            upstream.connect()  # While nothing listens there, nothing is lost, and no fault is counted.
            if loss is not Kind.REQUEST_LOST:
                upstream.request(self.command, self.path, body, dict(self.headers.items()))
                reply = upstream.getresponse()
                content = reply.read()
            if loss:
                losses.faults.append(Fault(loss, time.time(), self.path))
                return
            self.send_response(reply.status)
            for name in ("Content-Type", "Content-Encoding"):
                if value := reply.getheader(name):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = relay  # noqa: N815

    def log_message(self, *arguments: object) -> None:
        pass
