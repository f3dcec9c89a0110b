"""Finding PostgreSQL's programs, or installing them under the home if the machine has none."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from reviews.domain.errors import Invalid, describe_error

OLDEST = 15
_SETTING = "MEREHAVEN_POSTGRES_BIN"
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)
SERVER = ("postgres", "initdb", "pg_ctl")
CLIENTS = ("pg_dump", "pg_restore")


def installed(home: Path, *, major: int | None, oldest: int = OLDEST, programs: Sequence[str] = SERVER) -> Path | None:
    for folder in _candidates(home, os.environ.get(_SETTING, "").strip(), programs[-1]):
        found = _major_version(folder, programs)
        if found == major or (major is None and found >= oldest):
            return folder
    return None


def find_binaries(home: Path, *, major: int | None, oldest: int = OLDEST, programs: Sequence[str] = SERVER) -> Path:
    """A folder of programs of this major version; of any supported one if the data directory is new."""
    wanted = f"PostgreSQL {major}" if major else f"PostgreSQL {oldest} or later"
    chosen = os.environ.get(_SETTING, "").strip()
    if folder := installed(home, major=major, oldest=oldest, programs=programs):
        return folder
    if chosen and chosen != "download":
        raise Invalid(f"{_SETTING} is {chosen}, which does not hold the programs of {wanted}.")
    print(f"Installing {wanted} from conda-forge under {home}…", file=sys.stderr, flush=True)
    try:
        return asyncio.run(_install(home, f"postgresql {major}.*" if major else f"postgresql >={oldest}"))
    except Exception as error:  # rattler has an error class for each stage, with no common base.
        other_way = " or DATABASE_URL" if programs == SERVER else ""
        raise Invalid(
            f"This needs {wanted}, and it could not be downloaded ({describe_error(error, limit=200)}). "
            f"Install it, or set {_SETTING}{other_way}."
        ) from None


def _candidates(home: Path, chosen: str, program: str) -> Iterator[Path]:
    if chosen and chosen != "download":
        yield Path(chosen).expanduser().resolve()
        return
    yield from sorted(marker.parent / "bin" for marker in home.glob("postgresql-*/.complete"))
    if not chosen:
        if on_path := shutil.which(program):
            yield Path(on_path).resolve().parent
        for pattern in _USUAL_PLACES:
            yield from sorted(Path("/").glob(pattern), reverse=True)


def _major_version(folder: Path, programs: Sequence[str]) -> int:
    if not all(os.access(folder / name, os.X_OK) for name in programs):
        return 0
    printed = subprocess.run([folder / programs[0], "--version"], capture_output=True, text=True, check=False).stdout
    found = re.search(r"\) (\d+)", printed)
    return int(found[1]) if found else 0


async def _install(home: Path, spec: str) -> Path:
    from rattler import Gateway, VirtualPackage, install, solve

    cache = home / "downloads"
    umask = os.umask(0o022)  # Under root, another user runs these programs.
    try:
        gateway = Gateway(cache_dir=cache)
        records = await solve(["conda-forge"], [spec], gateway=gateway, virtual_packages=VirtualPackage.detect())
        version = next(record.version for record in records if record.name.normalized == "postgresql")
        prefix = home / f"postgresql-{str(version).partition('.')[0]}"
        await install(records, prefix, cache_dir=cache, show_progress=False)
        (prefix / ".complete").touch()
    finally:
        os.umask(umask)
        shutil.rmtree(cache, ignore_errors=True)
    return prefix / "bin"
