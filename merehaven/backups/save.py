"""Taking a backup. It reads one snapshot of the database, so nothing has to stop."""

import os
import tempfile
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.utils import timezone
from pyrage.x25519 import Recipient

from reviews.audit.log.notes import Keyring
from reviews.domain.errors import Conflict, Invalid
from reviews.monitoring.heartbeats import knows_signer, secret_key_digest

from ..ownership import has_table
from ..pooling import Direct, connect
from ..schema import require_fit
from . import encryption, programs
from .archive import DUMP, HEADS, KEYS, MANIFEST, Keys, Manifest

# The sweep enqueues tasks again, and old logins and heartbeats must not come back to life.
_LEFT_OUT = tuple(
    f"--exclude-table-data={name}" for name in ("reviews_ring", "django_session", "reviews_heartbeat", "reviews_tally")
)


def save(file: Path, *, recipients: Sequence[Recipient] = ()) -> Manifest:
    if file.exists():
        raise Conflict(f"{file} exists already. A backup never replaces a file.")
    with connect() as direct:
        manifest = _describe(direct)
        _require_the_keys(direct, settings.MEREHAVEN_KEYS.load())
    try:
        # Private from its first byte, and under its name only once it is whole.
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=f".{file.name[:40]}.") as scratch:
            draft = Path(scratch, "backup")
            draft.touch(0o600)
            with draft.open("wb") as out:
                with encryption.writing(out, recipients) as plain, zipfile.ZipFile(plain, "w") as archive:
                    _fill(archive, manifest)
                out.flush()
                os.fsync(out.fileno())
            draft.rename(file)
    except OSError as error:
        raise Invalid(f"Cannot write {file}: {(error.strerror or str(error)).lower()}.") from None
    return manifest


def _describe(direct: Direct) -> Manifest:
    """Make the manifest. It uses plain SQL, since before an upgrade the tables are older than this code."""
    require_fit(direct)
    if not has_table(direct, "reviews_treehead"):
        raise Conflict(f"There is nothing to back up: the database of {settings.MEREHAVEN_HOME.path} is empty.")
    applied = direct.execute("SELECT name FROM django_migrations WHERE app = 'reviews' ORDER BY id").fetchall()
    return Manifest(
        format=1,
        id=uuid4(),
        made_at=timezone.now(),
        version=version("merehaven"),
        postgres=direct.info.server_version // 10_000,
        migrations=[name for (name,) in applied],
        is_demo=bool(direct.execute("SELECT FROM reviews_person WHERE is_demo").rowcount),
    )


def _require_the_keys(direct: Direct, keyring: Keyring) -> None:
    """Refuse to back up with keys that are not the installation's, which would show only on the day of the restore."""
    for (note,) in direct.execute("SELECT note FROM reviews_treehead ORDER BY size DESC LIMIT 1"):
        if not knows_signer(note, keyring):
            raise Conflict("This machine does not have the log’s key, which a backup needs. Set MEREHAVEN_LOG_KEY.")
    ours = set(map(secret_key_digest, [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]))
    if {digest for (digest,) in direct.execute("SELECT secret_key_digest FROM reviews_deployment")} - ours:
        raise Conflict("This machine does not have the secret key, which a backup needs. Set MEREHAVEN_SECRET_KEY.")


def _fill(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    # Heads before the snapshot, so that none is ahead of it. Keys after it, so that they cover a rotation meanwhile.
    for head in sorted((settings.MEREHAVEN_HOME.path / "heads").glob("*.head")):
        archive.writestr(HEADS + head.name, head.read_bytes())
    dumping = programs.running("pg_dump", "--format=custom", *_LEFT_OUT, major=manifest.postgres)
    with dumping as (_, dump), archive.open(DUMP, "w", force_zip64=True) as member:
        programs.copy(dump, member)
    log = settings.MEREHAVEN_KEYS.load().reveal()
    keys = Keys(secret_key=settings.SECRET_KEY, old_secret_keys=settings.SECRET_KEY_FALLBACKS, log=log)
    archive.writestr(KEYS, keys.model_dump_json(indent=2))
