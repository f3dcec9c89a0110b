"""The embedded PostgreSQL: password-protected, on a private socket only, with fsync on."""

import fcntl
import os
import pwd
import re
import shutil
import signal
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
import psycopg

from reviews.domain.errors import Invalid
from reviews.domain.words import shorten

from ..home import Home, try_lock
from .binaries import OLDEST, find_binaries

_NAME = "merehaven"
_PORT = 5432  # Only part of the socket's name.
_START_SECONDS = 120


@dataclass(frozen=True)
class Cluster:
    home: Home
    oldest: int = 0
    """The least major version to create it with."""

    @property
    def folder(self) -> Path:
        return self.home.path / "postgres"

    @property
    def socket_folder(self) -> Path:
        """Where the socket goes. Its path must fit 107 bytes, need no quotes, and be open to the database's user."""
        inside = self.folder / "socket"
        if os.geteuid() != 0 and re.fullmatch(r"[\w./-]{1,85}", str(inside), re.ASCII):
            return inside
        return Path("/tmp", f"merehaven-{self.home.secrets.install_id}-{self.home.path.stat().st_ino:x}")

    def django_settings(self) -> dict[str, Any]:
        return {
            "ENGINE": "django.db.backends.postgresql",
            "HOST": str(self.socket_folder),
            "PORT": _PORT,
            "NAME": _NAME,
            "USER": _NAME,
            "PASSWORD": self.home.secrets.database_password,
        }

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep the server running. The last process to leave stops it."""
        with self.home.open_lock("postgres-users") as users:
            fcntl.flock(users, fcntl.LOCK_SH)
            try:
                self.start()
                yield
            finally:
                with self._control_lock():
                    if try_lock(users):
                        self._stop()
                    fcntl.flock(users, fcntl.LOCK_UN)

    @contextmanager
    def _control_lock(self) -> Iterator[None]:
        with self.home.open_lock("postgres-control") as control:
            fcntl.flock(control, fcntl.LOCK_EX)
            yield

    def process(self) -> psutil.Process | None:
        """The server, if it is alive. After a kill or a reboot its id may name a zombie or a stranger."""
        with suppress(OSError, ValueError, IndexError, psutil.Error):
            lines = (self.folder / "data/postmaster.pid").read_text().splitlines()
            found = psutil.Process(int(lines[0]))
            if found.status() != psutil.STATUS_ZOMBIE and any(
                str(self.socket_folder) in word for word in found.cmdline()
            ):
                return found
        return None

    def start(self) -> None:
        with self._control_lock():
            if self.process() is None or not self.socket_folder.is_dir():
                self._stop()
                self._make_private(self.folder)
                self._make_private(self.socket_folder)
                if not (self.folder / "data").exists():
                    self._initialise()
                self._launch()
            self._await_database()

    @cached_property
    def _owner(self) -> pwd.struct_passwd | None:
        """The user who runs the server in root's place, since PostgreSQL refuses root."""
        if os.geteuid() != 0:
            return None
        with suppress(OSError, KeyError):
            if uid := self.folder.stat().st_uid:
                return pwd.getpwuid(uid)
        for name in ("postgres", "nobody"):
            with suppress(KeyError):
                return pwd.getpwnam(name)
        raise Invalid(
            "PostgreSQL cannot run as root, and there is no “postgres” or “nobody” user. Run as another user."
        )

    @cached_property
    def binaries(self) -> Path:
        marker = self.folder / "data/PG_VERSION"
        major = int(marker.read_text()) if marker.exists() else None
        return find_binaries(self.home.path, major=major, oldest=max(self.oldest, OLDEST))

    def _make_private(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        uid = self._owner.pw_uid if self._owner else os.geteuid()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid not in (uid, os.geteuid()) or found.st_mode & 0o077:
            raise Invalid(f"{folder} must be a folder that only the database’s user can enter.")
        if self._owner:
            os.chown(folder, uid, self._owner.pw_gid)

    def _run(self, program: str | Path, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run a program as the database's user. `{folder}` in an argument stands for our folder."""
        handle = os.open(self.folder, os.O_RDONLY)
        try:
            # If the way to the home is closed to that user, hand over this one folder rather than open the way.
            folder = str(self.folder) if self._can_reach(self.folder) else f"/proc/self/fd/{handle}"
            return self._as_owner([program, *(word.replace("{folder}", folder) for word in arguments)], handle)
        finally:
            os.close(handle)

    def _as_owner(self, command: list[str | Path], *handles: int) -> subprocess.CompletedProcess[str]:
        owner = self._owner
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            pass_fds=handles,
            start_new_session=True,
            user=owner.pw_uid if owner else None,
            group=owner.pw_gid if owner else None,
            extra_groups=[] if owner else None,
        )

    def _can_reach(self, path: Path) -> bool:
        return self._owner is None or self._as_owner(["test", "-x", path]).returncode == 0

    def _program(self, name: str) -> Path:
        if not self._can_reach(self.binaries / name):
            raise Invalid(
                f"PostgreSQL cannot run as root, and other users cannot reach {self.binaries}. "
                "Set MEREHAVEN_HOME to a place such as /var/lib/merehaven."
            )
        return self.binaries / name

    def _initialise(self) -> None:
        """Create the data folder aside and then rename it, so that a kill leaves no half-made cluster."""
        initdb = self._program("initdb")
        password = self.folder / "password"
        password.write_text(self.home.secrets.database_password)
        password.chmod(0o644)  # Its folder is private.
        options = ["--pgdata={folder}/new", "--pwfile={folder}/password", f"--username={_NAME}"]
        options += ["--data-checksums", "--encoding=UTF8", "--auth=scram-sha-256"]
        try:
            for locale in ("C.UTF-8", "en_US.UTF-8"):
                shutil.rmtree(self.folder / "new", ignore_errors=True)
                result = self._run(initdb, *options, f"--locale={locale}")
                if result.returncode == 0 or "locale" not in result.stderr:
                    break
        finally:
            password.unlink()
        if result.returncode:
            raise Invalid(f"PostgreSQL could not create its data in {self.folder}: {shorten(result.stderr, 300)}")
        (self.folder / "new").rename(self.folder / "data")

    def _launch(self) -> None:
        options = f"-k {self.socket_folder} -p {_PORT} -c listen_addresses= -c max_connections=200 -c jit=off"
        options += " -c log_min_error_statement=panic -c log_error_verbosity=terse"  # Statements hold customers' text.
        pg_ctl = self._program("pg_ctl")
        give_up_at = time.monotonic() + 15
        while True:
            # The server is known to be dead. PostgreSQL still refuses to start while its children linger.
            (self.folder / "data/postmaster.pid").unlink(missing_ok=True)
            (self.socket_folder / f".s.PGSQL.{_PORT}.lock").unlink(missing_ok=True)
            (self.folder / "server.log").unlink(missing_ok=True)
            result = self._run(
                pg_ctl,
                "start",
                "--pgdata={folder}/data",
                "--log={folder}/server.log",
                f"--timeout={_START_SECONDS}",
                f"--options={options}",
            )
            if result.returncode == 0 or self.process():
                return
            log = self.folder / "server.log"
            said = log.read_text(errors="replace") if log.exists() else result.stderr
            if "shared memory" not in said or time.monotonic() > give_up_at:
                raise Invalid(f"PostgreSQL did not start: {shorten(said[-400:], 400)}")
            time.sleep(0.3)

    def _await_database(self) -> None:
        given = self.django_settings()
        give_up_at = time.monotonic() + _START_SECONDS
        address = {"host": given["HOST"], "port": _PORT, "user": _NAME, "password": given["PASSWORD"]}
        while True:
            try:
                with psycopg.connect(**address, dbname="postgres", autocommit=True) as connection:
                    if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [_NAME]).rowcount:
                        connection.execute(f"CREATE DATABASE {_NAME}")
                    return
            except psycopg.OperationalError as error:
                if "password" in str(error) or time.monotonic() > give_up_at or self.process() is None:
                    raise Invalid(f"The embedded PostgreSQL does not answer: {shorten(str(error), 300)}") from None
                time.sleep(0.2)

    def _stop(self) -> None:
        if server := self.process():
            with suppress(psutil.Error):
                server.send_signal(signal.SIGINT)  # A fast shutdown: end the sessions, write a checkpoint and exit.
                while server.is_running() and server.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.02)
        with suppress(OSError):
            self.socket_folder.rmdir()
