"""MEREHAVEN_HOME: where one installation keeps its secrets, its tree heads, its locks and its embedded database."""

import fcntl
import json
import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from reviews.domain.errors import Conflict, Invalid

SETTING = "MEREHAVEN_HOME"


@dataclass(frozen=True)
class Secrets:
    django_key: str
    database_password: str
    install_id: str


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def default(cls, *, demo: bool) -> "Home":
        name = "merehaven-demo" if demo else "merehaven"
        if os.geteuid() == 0:
            # PostgreSQL runs as another user, who cannot enter /root.
            return cls(Path("/var/lib", name))
        usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
        return cls(Path(os.environ.get("XDG_DATA_HOME") or Path.home() / usual, name))

    @classmethod
    def find(cls, *, demo: bool | None = None) -> "Home":
        """The configured home. Otherwise `up` says which default it wants, and commands follow what is running."""
        if configured := os.environ.get(SETTING):
            return cls(Path(configured).expanduser().resolve())
        if demo is None:
            demo = cls.default(demo=True).is_up() and not cls.default(demo=False).is_up()
        return cls.default(demo=demo)

    def create(self) -> None:
        with self.explaining():
            if not self.path.is_dir():
                self.path.mkdir(parents=True, exist_ok=True)
                # Under root, PostgreSQL's user must pass through. Each secret inside is private by itself.
                self.path.chmod(0o711 if os.geteuid() == 0 else 0o700)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Invalid(f"Cannot use {self.path} as {SETTING}: {(error.strerror or str(error)).lower()}.") from None

    @cached_property
    def secrets(self) -> Secrets:
        self.create()
        file = self.path / "secrets.json"
        with self.explaining():
            if not file.exists():
                fresh = Secrets(secrets.token_urlsafe(48), secrets.token_hex(24), secrets.token_hex(6))
                write_once(file, json.dumps(vars(fresh)).encode())
            content = file.read_bytes()
        try:
            return Secrets(**json.loads(content))
        except (ValueError, TypeError):
            raise Invalid(f"{file} is damaged. Restore it from a backup: the database’s password is in it.") from None

    def replace_django_key(self, key: str) -> None:
        replace(self.path / "secrets.json", json.dumps(vars(self.secrets) | {"django_key": key}).encode())

    def open_lock(self, name: str) -> IO[str]:
        self.create()
        with self.explaining():
            return os.fdopen(os.open(self.path / f"{name}.lock", os.O_RDWR | os.O_CREAT, 0o600), "r+")

    @contextmanager
    def running(self) -> Iterator[Callable[[str], None]]:
        """Lock the home for one `up`, and yield a function that records its address. The kernel unlocks it on exit."""
        with self.open_lock("up") as lock:
            if not try_lock(lock):
                raise Conflict(f"Merehaven is already running from {self.path}, at {lock.read().strip() or '…'}")
            lock.truncate(0)
            yield lambda address: print(address, file=lock, flush=True)

    def is_up(self) -> bool:
        with suppress(OSError), (self.path / "up.lock").open() as lock:
            return not try_lock(lock)
        return False


def try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def write_once(file: Path, content: bytes) -> None:
    """Create a private file whole, unless another process gets there first."""
    with tempfile.NamedTemporaryFile(dir=file.parent) as draft, suppress(FileExistsError):
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, file)


def replace(file: Path, content: bytes) -> None:
    """Replace a private file whole. The caller holds a lock."""
    draft = file.with_suffix(".next")
    draft.unlink(missing_ok=True)
    write_once(draft, content)
    draft.replace(file)
