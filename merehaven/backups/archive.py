"""A backup's file: a zip that holds a manifest, the keys, copies of tree heads and a PostgreSQL dump."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, ValidationError

from reviews.audit.log.notes import BadNote, Keyring, PublicKey, SigningKey
from reviews.domain.errors import Invalid, describe_error

from . import encryption

MANIFEST = "manifest.json"
KEYS = "keys.json"
DUMP = "database.dump"
HEADS = "heads/"
_HEAD = re.compile(rf"{HEADS}[\w-]+\.head", re.ASCII)


class Manifest(BaseModel, frozen=True):
    format: Literal[1]
    id: UUID
    made_at: AwareDatetime
    """Just before the dump's snapshot. Nothing that committed earlier is missing."""
    version: str
    postgres: int
    migrations: list[str]
    is_demo: bool


class Keys(BaseModel, frozen=True, hide_input_in_errors=True):
    secret_key: str
    old_secret_keys: list[str]
    log: list[str]

    @property
    def keyring(self) -> Keyring:
        return Keyring(SigningKey.parse(self.log[0]), tuple(map(PublicKey.parse, self.log[1:])))


@dataclass(frozen=True)
class Archive:
    zip: zipfile.ZipFile
    manifest: Manifest
    keys: Keys
    keyring: Keyring

    def heads(self) -> dict[str, bytes]:
        return {name.removeprefix(HEADS): self.zip.read(name) for name in self.zip.namelist() if _HEAD.fullmatch(name)}


@contextmanager
def open_archive(file: Path, key_file: Path | None = None) -> Iterator[Archive]:
    """Open a backup, having checked every byte against its checksum."""
    with encryption.reading(file, key_file) as plain:
        try:
            opened = zipfile.ZipFile(plain)
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
            raise Invalid(f"{file} is not a backup from “merehaven backup”, or has been cut short.") from None
        with opened:
            yield _checked(opened, file)


def _checked(opened: zipfile.ZipFile, file: Path) -> Archive:
    if missing := [name for name in (MANIFEST, KEYS, DUMP) if name not in opened.namelist()]:
        raise Invalid(f"{file} is not a backup as “merehaven backup” wrote it: it has no {missing[0]} at its top.")
    try:
        if damaged := opened.testzip():
            raise Invalid(f"{file} is damaged: {damaged} does not match its checksum.")
        manifest = Manifest.model_validate_json(opened.read(MANIFEST))
        keys = Keys.model_validate_json(opened.read(KEYS))
        return Archive(opened, manifest, keys, keys.keyring)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, (error.title.lower(), *fault["loc"])))
        raise Invalid(f"{file} is damaged, or from a newer Merehaven. In its {where}: {fault['msg']}.") from None
    except (BadNote, IndexError):
        raise Invalid(f"{file} is damaged: the log’s key in it cannot be read.") from None
    except (OSError, EOFError, RuntimeError, ValueError, zlib.error) as error:
        raise Invalid(f"{file} is damaged or encrypted. {describe_error(error, limit=120)}") from None
