"""Backups that are encrypted to an age recipient."""

import errno
import io
import os
import tempfile
import zipfile

import pyrage
import pytest
from django.core.management import call_command
from pyrage.x25519 import Identity

from merehaven.backups import encryption
from merehaven.backups.archive import DUMP, open_archive
from reviews.domain.errors import Invalid

KEY = Identity.generate()
OTHER = Identity.generate()
CONTENT = b"Wilhelmina Oakhurst " * 20_000


@pytest.fixture
def key_file(tmp_path):
    file = tmp_path / "key.txt"
    file.write_text(f"# created: today\n# public key: {KEY.to_public()}\n{KEY}\n")
    return file


@pytest.fixture
def sealed(tmp_path):
    file = tmp_path / "backup.age"
    file.write_bytes(pyrage.encrypt(CONTENT, [KEY.to_public()]))
    return file


def test_a_backup_opens_with_any_recipients_key_and_is_an_ordinary_age_file(world, tmp_path, key_file, settings):
    file = tmp_path / "backup.zip.age"
    said = io.StringIO()
    call_command("backup", file, f"--encrypt-to={OTHER.to_public()}", f"--encrypt-to={KEY.to_public()}", stdout=said)

    assert "unencrypted" not in said.getvalue()
    assert sorted(tmp_path.iterdir()) == [file, key_file]
    assert settings.SECRET_KEY.encode() not in file.read_bytes()
    with (
        open_archive(file, key_file) as archive,
        zipfile.ZipFile(io.BytesIO(pyrage.decrypt(file.read_bytes(), [OTHER]))) as plain,
    ):
        assert archive.keys.secret_key == settings.SECRET_KEY
        assert archive.zip.read(DUMP) == plain.read(DUMP)


def test_nothing_plain_reaches_the_disk_while_a_backup_is_read(sealed, key_file, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: scratch.open("w+b", **options))
    with encryption.reading(sealed, key_file) as plain:
        for position in (len(CONTENT) - 22, 0, 70_001):
            plain.seek(position)
            assert plain.read(50) == CONTENT[position : position + 50]
        assert scratch.stat().st_size == len(CONTENT)
        assert b"Wilhelmina" not in scratch.read_bytes()


@pytest.mark.parametrize("room", [10, 100_000, len(CONTENT)])
def test_a_disk_that_fills_is_reported_even_at_the_last_chunk(room):
    class Disk(io.BytesIO):
        def write(self, content):
            if self.tell() + len(content) > room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(content)

    with pytest.raises(OSError, match="No space left"), encryption.writing(Disk(), [KEY.to_public()]) as out:
        out.write(CONTENT)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "is encrypted. Give its key’s file with --key"),
        (f"{OTHER}\n", "No key in .*key.txt opens"),
        (f"# A key\n{KEY.to_public()}\n", "line 2: this is the public half"),
        (f"{KEY}"[:-1], "line 1: expected a whole key"),
        ("# Nothing\n", "holds no key"),
        ("age-encryption.org/v1\n-> scrypt", "is itself encrypted"),
    ],
    ids=["missing", "wrong", "public", "cut", "empty", "locked"],
)
def test_a_missing_or_wrong_key_is_named_and_never_printed(sealed, key_file, content, cause):
    key_file.write_text(content or "")
    with pytest.raises(Invalid, match=cause) as refusal, open_archive(sealed, content and key_file):
        pass
    assert str(KEY)[20:40] not in str(refusal.value)


@pytest.mark.parametrize("kept", [40, 100_000, -1])
def test_a_damaged_file_is_not_blamed_on_the_key(sealed, key_file, kept):
    sealed.write_bytes(sealed.read_bytes()[:kept])
    with pytest.raises(Invalid, match="damaged, or has been cut short"), open_archive(sealed, key_file):
        pass


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_file_from_windows_with_several_keys_is_read(sealed, key_file, encoding):
    key_file.write_bytes(f"{OTHER}\r\n\r\n # Ours\r\n{KEY} \r\n".encode(encoding))
    with encryption.reading(sealed, key_file) as plain:
        plain.seek(0)
        assert plain.read() == CONTENT


def test_a_secret_key_on_the_command_line_is_refused_and_not_repeated(sealed, tmp_path):
    for command in (("backup", tmp_path / "new", f"--encrypt-to={KEY}"), ("restore", sealed, f"--key={KEY}")):
        with pytest.raises(Invalid, match=r"age1|the file") as refusal:
            call_command(*command)
        assert str(KEY) not in str(refusal.value)
    assert not (tmp_path / "new").exists()
