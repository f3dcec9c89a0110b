import pytest
from django.utils import timezone

from merehaven.backups.save import save
from merehaven.home import Home
from merehaven.keys import Keys
from reviews.audit.seal import seal
from reviews.domain.errors import Conflict
from reviews.monitoring.heartbeats import record_deployment, require_shared_keys

from ..audits import write


def test_a_machine_with_another_secret_key_takes_no_backup(world, settings, tmp_path):
    record_deployment()
    settings.SECRET_KEY = "x" * 50
    with pytest.raises(Conflict, match="MEREHAVEN_SECRET_KEY"):
        save(tmp_path / "backup.zip")


def test_a_machine_that_missed_a_rotation_neither_joins_nor_takes_a_backup(world, settings, tmp_path):
    keys = settings.MEREHAVEN_KEYS = Keys(Home(tmp_path / "home"))
    keys.load()
    before = keys.file.read_bytes()
    keys.rotate()
    record_deployment()
    write()
    seal(now=timezone.now())
    require_shared_keys()
    keys.file.write_bytes(before)
    for attempt in (require_shared_keys, lambda: save(tmp_path / "backup.zip")):
        with pytest.raises(Conflict, match="MEREHAVEN_LOG_KEY"):
            attempt()
