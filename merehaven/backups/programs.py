"""Running pg_dump and pg_restore against this installation's database."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from django.conf import settings
from django.db import connection
from psycopg.conninfo import make_conninfo

from reviews.domain.errors import Invalid
from reviews.domain.words import shorten

from ..stack.binaries import CLIENTS, find_binaries

_CHUNK_BYTES = 1 << 20


@contextmanager
def running(program: str, *arguments: str, major: int) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Run the server's own version of a PostgreSQL program, and yield its input and output."""
    folder = find_binaries(settings.MEREHAVEN_HOME.path, major=major, programs=CLIENTS)
    given = {name: value for name, value in connection.get_connection_params().items() if isinstance(value, str | int)}
    given.pop("prepare_threshold", None)  # psycopg's own, which libpq refuses.
    # Not among the arguments, which other users of the machine can read.
    password = {"PGPASSWORD": str(given.pop("password"))} if "password" in given else {}
    command = [str(folder / program), f"--dbname={make_conninfo('', **given)}", "--no-password", *arguments]
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=os.environ | password
        )
        assert process.stdin
        assert process.stdout
        try:
            with suppress(BrokenPipeError), process.stdin, process.stdout:  # It has stopped reading, and says why.
                yield process.stdin, process.stdout
        except BaseException:
            process.kill()
            raise
        finally:
            process.wait()
        if process.returncode:
            errors.seek(0)
            raise Invalid(f"{program} failed, and nothing was changed. {shorten(errors.readline(), 300)}")


def copy(source: IO[bytes], target: IO[bytes]) -> None:
    """Copy a stream, showing progress on a terminal."""
    done = 0
    shown_at = time.monotonic()
    while chunk := source.read(_CHUNK_BYTES):
        done += target.write(chunk)
        if sys.stderr.isatty() and time.monotonic() - shown_at > 1:
            print(f"{done / 1e6:,.0f} MB…", end="\r", file=sys.stderr, flush=True)
            shown_at = time.monotonic()
