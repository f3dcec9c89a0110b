"""An HTTP client that costs next to nothing, since it shares two cores with what it measures."""

import json
import socket
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, RemoteDisconnected
from typing import Any, TypeVar
from urllib.parse import urlsplit

T = TypeVar("T")


class Client:
    """One connection, kept alive."""

    def __init__(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        self._connection = HTTPConnection(urlsplit(url).netloc, timeout=300)
        self._headers = {"Content-Type": "application/json", **(headers or {})}

    @classmethod
    def with_token(cls, url: str, token: str) -> "Client":
        return cls(url, {"Authorization": f"Bearer {token}"})

    def send(self, method: str, path: str, body: object = None) -> bytes:
        try:
            return self._send(method, path, body)
        except (RemoteDisconnected, BrokenPipeError, ConnectionResetError):  # The server let an idle connection go.
            self._connection.close()
            return self._send(method, path, body)

    def _send(self, method: str, path: str, body: object) -> bytes:
        self._connection.request(method, path, None if body is None else json.dumps(body).encode(), self._headers)
        reply = self._connection.getresponse()
        content = reply.read()
        if reply.status not in (200, 201, 202):
            raise RuntimeError(f"{method} {path} answered {reply.status}: {content[:300]!r}")
        return content

    def get(self, path: str) -> Any:
        return json.loads(self.send("GET", path))

    def post(self, path: str, body: object = None) -> Any:
        return json.loads(self.send("POST", path, body or {}))

    def is_answering(self, path: str) -> bool:
        with suppress(OSError, RuntimeError):
            self.send("GET", path)
            return True
        self._connection.close()
        return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def timing(samples: list[float]) -> Iterator[None]:
    """Adds the block's milliseconds to the samples."""
    began = time.perf_counter()
    yield
    samples.append(1000 * (time.perf_counter() - began))


def side_by_side(shifts: Sequence[Sequence[Callable[[], T]]]) -> tuple[list[T], float]:
    """Each shift on a thread of its own, doing its jobs in turn. Returns their results, and the seconds for all."""
    with ThreadPoolExecutor(len(shifts)) as pool:
        began = time.perf_counter()
        done = list(pool.map(lambda jobs: [job() for job in jobs], shifts))
        return [result for results in done for result in results], time.perf_counter() - began
