"""Restoring a backup. The world may have moved since, so nothing can start until the stop switch is on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from reviews.audit.check_log import check_log
from reviews.audit.log.copies import folders, read_copies
from reviews.audit.log.notes import BadNote, Head
from reviews.audit.log.tree import keyring, latest_head
from reviews.domain.errors import Conflict, Invalid
from reviews.models import SelfCheck
from reviews.threads.after_restore import stop_after_restore

from .. import environment, keys
from ..home import Home, write_once
from ..ownership import RESTORING, has_table, require_ours
from ..pooling import Direct, connect, require_sessions
from ..privileges import require_rights
from ..schema import having_database, migrate
from . import programs
from .archive import DUMP, Archive, Manifest, open_archive


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    check: SelfCheck
    lost_receipts: int
    """The least number that came after the backup, going by the heads that were set aside."""
    asked_again: int
    """How many pauses held a decision that may have been delivered since."""
    has_other_secret_key: bool
    lacks_old_secret_keys: bool


def restore(file: Path, *, key_file: Path | None = None, take_over: bool = False) -> Restored:
    if settings.MEREHAVEN_HEADS_FOLDER and not take_over:
        raise Conflict(
            "MEREHAVEN_HEADS_FOLDER is set, and a restore writes there, which would damage a live installation’s "
            "log. For a drill, unset it. If this replaces that installation, add --take-over."
        )
    home: Home = settings.MEREHAVEN_HOME
    with open_archive(file, key_file) as archive, home.running():
        manifest = archive.manifest
        _require_usable(archive)
        with having_database(oldest=manifest.postgres), connect() as direct:
            _begin(direct, manifest)
            _load(direct, archive)
            migrate()
            with home.explaining():
                _restore_keys(home, archive)
                lost = _restore_heads(archive)
            asked_again = stop_after_restore(
                backup_id=manifest.id, made_at=manifest.made_at, lost_receipts=lost, now=timezone.now()
            )
            direct.execute(f"DROP TABLE {RESTORING}")
            given = environment.text("MEREHAVEN_SECRET_KEY")
            is_other = bool(given) and archive.keys.secret_key not in (given, *settings.SECRET_KEY_FALLBACKS)
            lacks_old = bool(set(archive.keys.old_secret_keys) - {given, *settings.SECRET_KEY_FALLBACKS})
            return Restored(manifest, check_log(clock=timezone.now), lost, asked_again, is_other, lacks_old)


def _require_usable(archive: Archive) -> None:
    known = {name for app, name in MigrationLoader(None).disk_migrations if app == "reviews"}
    if set(archive.manifest.migrations) - known:
        raise Invalid(f"This backup is from a newer Merehaven, {archive.manifest.version}. Upgrade first.")
    if environment.text(keys.SETTING) and archive.keyring.signer.public not in keyring().public:
        raise Conflict(
            f"{keys.SETTING} is not the key of this backup’s log. Unset it to restore that key into the home."
        )


def _begin(direct: Direct, manifest: Manifest) -> None:
    """Mark the database, or find the mark of an earlier try with the same backup."""
    require_sessions()
    require_ours(direct)
    if (major := direct.info.server_version // 10_000) < manifest.postgres:
        raise Invalid(f"This backup needs PostgreSQL {manifest.postgres} or later, and the database is {major}.")
    tables = {name for (name,) in direct.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema")}
    if RESTORING in tables and direct.execute(f"SELECT FROM {RESTORING} WHERE id = %s", [manifest.id]).rowcount:
        return
    if tables - {RESTORING}:
        remedy = (
            "Set MEREHAVEN_HOME to a new folder"
            if environment.uses_embedded_database()
            else "Point DATABASE_URL at a new one"
        )
        raise Conflict(f"This database is not empty, and a restore never overwrites one. {remedy}.")
    require_rights(direct)
    with direct.transaction():
        direct.execute(f"DROP TABLE IF EXISTS {RESTORING}; CREATE TABLE {RESTORING} (id uuid)")
        direct.execute(f"INSERT INTO {RESTORING} VALUES (%s)", [manifest.id])


def _load(direct: Direct, archive: Archive) -> None:
    if not has_table(direct, "django_migrations"):
        options = ("--single-transaction", "--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces")
        loading = programs.running("pg_restore", *options, major=direct.info.server_version // 10_000)
        with loading as (into, _), archive.zip.open(DUMP) as dump:
            programs.copy(dump, into)
    direct.execute("ANALYZE")  # A dump has no statistics, and the queue's plan needs them.


def _restore_keys(home: Home, archive: Archive) -> None:
    if home.secrets.django_key != archive.keys.secret_key:
        write_once(home.path / "secrets-before-restore.json", (home.path / "secrets.json").read_bytes())
    home.replace_django_key(archive.keys.secret_key)
    if not environment.text(keys.SETTING):
        settings.MEREHAVEN_KEYS.adopt(archive.keyring)


def _restore_heads(archive: Archive) -> int:
    """Restore the tree heads, and count the lost receipts. Later heads would stop the sealer, so are set aside."""
    head = latest_head(keyring())
    size = head.size if head else 0
    aside = f"before-restore-{timezone.now():%Y%m%dT%H%M%SZ}"
    lost = 0
    for file, beyond in list(_heads_beyond(size)):
        (file.parent / aside).mkdir(exist_ok=True)
        file.rename(file.parent / aside / file.name)
        lost = max(lost, beyond)
    own = folders()[0]
    own.mkdir(exist_ok=True)
    for name, note in archive.heads().items():
        if not (own / name).exists():
            (own / name).write_bytes(note)
    return lost


def _heads_beyond(size: int) -> Iterator[tuple[Path, int]]:
    """The head files that are larger than this size. One that does not open is left for the self-check."""
    for file, note in read_copies("*.head").items():
        with suppress(BadNote):
            if (beyond := Head.open(note, keyring().public).size - size) > 0:
                yield file, beyond
