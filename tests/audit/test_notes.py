"""Signed notes, and the key and head files that people hand to the verifier."""

import pytest

from reviews.audit.log.notes import BadNote, Head, SigningKey
from reviews.audit.log.sheet import as_text
from reviews.audit.log.verifier_input import read_head, read_keys
from reviews.domain.errors import Invalid

KEY = SigningKey("example.org/log", bytes(range(32)))
HEAD = Head.sign(7, bytes(32), KEY)


def test_keys_and_signatures_are_byte_for_byte_those_of_gos_note_package():
    """The example in the documentation of golang.org/x/mod/sumdb/note."""
    key = SigningKey.parse("PRIVATE+KEY+PeterNeumann+c74f20a3+AYEKFALVFGyNhPJEMzD1QIDr+Y7hfZx09iUvxdXHKDFz")
    text = "If you think cryptography is the answer to your problem,\nthen you don't know what your problem is.\n"
    assert str(key.public) == "PeterNeumann+c74f20a3+ARpc2QcUPDhMQegwxbzhKqiBfsVkmqq/LDE4izWy10TW"
    assert key.sign(text) == (
        f"{text}\n— PeterNeumann "
        "x08go/ZJkuBS9UG/SffcvIAQxVBtiFupLLr8pAcElZInNIuGUgYN1FFYC2pZSNXgKvqfqdngotpRZb6KE6RyyBwJnAM=\n"
    )


def test_a_head_with_any_character_changed_is_refused():
    assert Head.open(HEAD.note, [KEY.public]) == HEAD
    for at, char in enumerate(HEAD.note):
        with pytest.raises(BadNote):
            Head.open(HEAD.note[:at] + chr(ord(char) ^ 1) + HEAD.note[at + 1 :], [KEY.public])


def test_another_signed_text_is_not_a_head():
    with pytest.raises(BadNote, match="not a tree head of this log"):
        Head.open(KEY.sign(HEAD.note.partition("\n\n")[0].replace("example", "other") + "\n"), [KEY.public])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_survive_windows_mail_and_a_witnesss_signature(tmp_path, encoding):
    witness = SigningKey.generate("witness").sign("x\n").splitlines()[-1]
    for name, text in {"key": f"# From Dana\n{KEY.public}", "head": f"{HEAD.note}{witness}\n"}.items():
        (tmp_path / name).write_bytes(("\n" + text).replace("\n", " \r\n  ").encode(encoding))
    assert read_keys(tmp_path / "key") == [KEY.public]
    assert read_head(tmp_path / "head", [KEY.public]).root == HEAD.root


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no key"),
        (KEY.reveal(), "must stay secret"),
        (str(KEY.public).replace("example", "exampel"), "line 1: this has been mistyped"),
        (HEAD.note, "line 1: this is not an Ed25519 key"),
    ],
)
def test_a_wrong_key_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "key").write_text(text)
    with pytest.raises(Invalid, match=cause) as refusal:
        read_keys(tmp_path / "key")
    assert KEY.reveal()[-20:] not in str(refusal.value)


def test_no_cell_can_start_a_formula():
    cells = {"=1+1": "'=1+1", " @a": "' @a", "\t-2": "'\t'-2", "a;+b": "a;'+b", "＝1": "'＝1", "CUS-1 = x": "CUS-1 = x"}
    assert {cell: as_text(cell) for cell in cells} == cells
