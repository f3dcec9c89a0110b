"""Sealing, keys, and what the self-check notices of a superuser's work."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from merehaven import keys
from merehaven.home import Home
from merehaven.stack.housekeeping import Housekeeping
from reviews.audit.log import examine, merkle
from reviews.audit.log.notes import Head, SigningKey
from reviews.audit.log.tree import LogDamaged, keyring
from reviews.audit.seal import seal
from reviews.core.receipt_format import receipt_hash
from reviews.domain.errors import Conflict, Invalid
from reviews.models import Alarm, Details, Leaf, Receipt, ReceiptKind, TreeHead
from reviews.threads.intervene import clear_alarm
from tests.audit.test_merkle import mth
from tests.audits import as_superuser, faults, write
from tests.world import at_once


def sealed():
    return seal(now=timezone.now())


@pytest.fixture
def log(database, monkeypatch):
    """Eleven receipts, under heads of 4, 8 and 11, and checked three at a time."""
    monkeypatch.setattr(examine, "SLICE", 3)
    receipts = []
    for count in (4, 4, 3):
        receipts += [write(details={"about": {"customer": "Imogen"}}) for _ in range(count)]
        sealed()
    assert faults() == []
    return receipts


@pytest.fixture
def own_keys(settings, tmp_path):
    settings.MEREHAVEN_KEYS = keys.Keys(Home(tmp_path))
    return settings.MEREHAVEN_KEYS


def test_the_head_signs_the_rfcs_root_over_the_receipts_bytes(log):
    head = Head.open(TreeHead.objects.latest("size").note, keyring().public)
    assert (head.size, head.root) == (11, mth([bytes(receipt.body) for receipt in log]))
    assert (sealed(), TreeHead.objects.count()) == (head, 3)


def test_a_receipt_that_commits_late_is_still_sealed(database):
    written, may_commit = threading.Event(), threading.Event()

    def dawdle():
        with transaction.atomic():
            receipt = write()
            written.set()
            may_commit.wait(20)
        connection.close()
        return receipt

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(dawdle)
        written.wait(20)
        quick = write()
        assert sealed().size == 1
        may_commit.set()
    assert slow.result().sequence < quick.sequence
    sealed()
    assert list(Leaf.objects.order_by("index").values_list("receipt", flat=True)) == [quick.pk, slow.result().pk]


def test_sealers_and_writers_at_once_give_each_receipt_one_leaf(database):
    at_once(*[lambda: [write() for _ in range(15)]] * 2, *[lambda: [sealed() for _ in range(8)]] * 2)
    assert (sealed().size, faults()) == (30, [])


def test_the_database_refuses_to_change_the_tree(log):
    for statement in ("DELETE FROM reviews_leaf", "UPDATE reviews_treehead SET note = ''", "TRUNCATE reviews_leaf"):
        with pytest.raises(DatabaseError, match="Cannot"), connection.cursor() as cursor:
            cursor.execute(statement)


_RECEIPT, _DETAILS = (
    "UPDATE reviews_receipt SET {} WHERE id = %(a)s",
    "UPDATE reviews_details SET {} WHERE receipt_id = %(a)s",
)
_DELETE = "DELETE FROM reviews_details WHERE receipt_id = %(a)s; DELETE FROM reviews_receipt WHERE id = %(a)s"
_SWAP = "UPDATE reviews_{0} SET {1} = 1e9 + {1} WHERE {1} IN (%(x)s, %(y)s); UPDATE reviews_{0} SET {1} = %(x)s + %(y)s + 1e9 - {1} WHERE {1} > 1e9"  # noqa: E501
TAMPERING = {
    "alter bytes": (_RECEIPT.format("body = body || ' '"), "at leaf 5, is altered: its bytes"),
    "alter bytes and leaf": (
        _RECEIPT.format("body = body || ' '")
        + "; UPDATE reviews_leaf SET hashes = overlay(hashes placing %(hash)s from 1) WHERE index = 5",
        "hashes stored with leaf 5",
    ),
    "alter details": (_DETAILS.format("body = 'not JSON'"), "altered: its details"),
    "alter a column": (_RECEIPT.format("at = at - interval '1 year', result = 'edit'"), "disagree with it: at, result"),
    "alter the parent": (_RECEIPT.format("parent_id = id"), "disagree with it: parent"),
    "hide a customer": (_DETAILS.format("customer = ''"), "disagree with it: customer"),
    "delete details": (_DELETE.partition(";")[0], "at leaf 5, is missing"),
    "delete a receipt": (_DELETE, "at leaf 5, has been deleted"),
    "delete its leaf too": (f"{_DELETE}; DELETE FROM reviews_leaf WHERE index = 5", "Leaf 5 has been deleted"),
    "delete many leaves": ("DELETE FROM reviews_leaf WHERE index BETWEEN 3 AND 6", "Leaves 3 to 6 have been deleted"),
    "reorder leaves": (_SWAP.format("leaf", "index").replace("%(x)s", "4").replace("%(y)s", "6"), "stored with leaf 5"),
    "reorder the list": (_SWAP.format("receipt", "sequence"), "disagree with it: sequence"),
    "alter a head": ("UPDATE reviews_treehead SET note = replace(note, E'\\n4\\n', E'\\n5\\n')", "since it was signed"),
    "delete the heads": ("DELETE FROM reviews_treehead", "under no tree head"),
    "slip one in": (
        "INSERT INTO reviews_receipt (id, body, kind, at, actor_type, result) "
        "VALUES (gen_random_uuid(), '', 'access', now(), 'system', '')",
        "have no leaf and wait for none: 1",
    ),
}


@pytest.mark.parametrize("name", TAMPERING)
def test_a_superusers_change_is_found(log, name):
    statements, finding = TAMPERING[name]
    target = log[5]
    as_superuser(statements, a=target.pk, x=target.sequence, y=log[6].sequence, hash=receipt_hash(target.body + b" "))
    assert finding in " ".join(faults())


def cut_to(size):
    tail = "(SELECT receipt_id FROM reviews_leaf WHERE index >= %(size)s)"
    as_superuser(
        f"DELETE FROM reviews_details WHERE receipt_id IN {tail}; DELETE FROM reviews_receipt WHERE id IN {tail};"
        "DELETE FROM reviews_leaf WHERE index >= %(size)s; DELETE FROM reviews_treehead WHERE size > %(size)s",
        size=size,
    )


def test_a_tail_cut_off_with_its_heads_is_found_and_nothing_more_is_signed(log, settings):
    cut_to(8)
    write()
    with pytest.raises(LogDamaged, match=r"cut short .* vouches for 11 receipts"):
        sealed()
    assert {"cut short" in fault for fault in faults()} == {True}

    shutil.rmtree(settings.MEREHAVEN_HOME.path / "heads")  # As an operator does, having restored a backup.
    assert (sealed().size, faults()) == (9, [])


def test_heads_in_another_folder_expose_even_a_rewrite_with_the_key(log, settings, tmp_path):
    settings.MEREHAVEN_HEADS_FOLDER = str(tmp_path)
    write()
    assert sealed().note == (tmp_path / "latest.head").read_text() == next(tmp_path.glob("2*.head")).read_text()

    settings.MEREHAVEN_HEADS_FOLDER = ""
    shutil.rmtree(settings.MEREHAVEN_HOME.path / "heads")
    cut_to(8)
    for _ in range(5):
        write()
    assert faults() == []
    settings.MEREHAVEN_HEADS_FOLDER = str(tmp_path)
    assert "rewritten: its first 12 receipts" in faults()[0]


def test_a_folder_that_cannot_be_written_is_a_fault_but_stops_no_sealing(log, settings, tmp_path):
    (tmp_path / "file").touch()
    settings.MEREHAVEN_HEADS_FOLDER = str(tmp_path / "file/heads")
    write()
    assert sealed().size == 12
    assert faults() == [f"Tree heads cannot be copied to {tmp_path}/file/heads: not a directory."]


def test_a_whole_new_tree_under_another_key_is_not_trusted(log):
    peaks = []
    for index, receipt in enumerate(log):
        merkle.grow(peaks, index, receipt_hash(receipt.body))
    forged = Head.sign(11, merkle.fold(peaks), SigningKey.generate(keyring().signer.name))
    as_superuser(
        "UPDATE reviews_treehead SET note = %(note)s, key = %(key)s WHERE size = 11",
        note=forged.note,
        key=str(forged.key),
    )
    with pytest.raises(LogDamaged, match="not among the trusted keys"):
        sealed()


def test_only_a_sound_erasure_receipt_excuses_absent_details(log):
    erasure = write("Erased", {"receipts": [log[0].pk]}, kind=ReceiptKind.ERASURE)
    Details.objects.filter(receipt=log[0]).delete()
    assert faults() == []

    as_superuser("INSERT INTO reviews_erased VALUES (%(id)s, %(by)s)", id=log[1].pk, by=erasure.pk)
    Details.objects.filter(receipt=log[1]).delete()
    assert ["at leaf 1, is missing" in fault for fault in faults()] == [True]

    as_superuser(_DETAILS.format("body = body || ' '"), a=erasure.pk)
    assert "at leaf 0, is missing" in faults()[0]


def test_damage_raises_one_alarm_and_after_it_is_cleared_only_new_damage_raises_another(world, log):
    Details.objects.filter(receipt=log[0]).delete()
    for _ in range(3):
        write()
        faults()
    alarm = Alarm.objects.get()
    assert str(log[0].pk) in world.browser(world.manager).get("/attention/").text

    clear_alarm(alarm_id=alarm.pk, message="Reported.", by=world.manager, now=timezone.now())
    faults()
    assert Alarm.objects.count() == 1
    for receipt in log[1:3]:
        Details.objects.filter(receipt=receipt).delete()
        faults()
    assert "3 faults in all" in Alarm.objects.get(cleared_at=None).text


def test_the_scheduler_checks_at_once_when_sealing_is_refused(log, caplog):
    keeper = Housekeeping(threading.Event())
    cut_to(8)
    keeper.seal()
    assert keeper.is_check_due.is_set()
    keeper.check()
    keeper.seal()
    assert not keeper.is_check_due.is_set()
    assert "cut short" in Alarm.objects.get().text
    assert caplog.text.count("Sealing has stopped") == 1


def test_the_log_command_prints_a_head_and_later_holds_the_log_to_it(log, settings, tmp_path, capsys):
    call_command("log", "head")
    (kept := tmp_path / "kept.head").write_text(capsys.readouterr().out)
    cut_to(8)
    shutil.rmtree(settings.MEREHAVEN_HOME.path / "heads")
    call_command("log", "check")
    assert "sound. Receipts checked: 8" in capsys.readouterr().out
    with pytest.raises(Conflict, match="failed its self-check"):
        call_command("log", "check", head=kept)
    assert "kept.head vouches for 11" in capsys.readouterr().out


def test_rotation_is_recorded_and_old_heads_still_verify(own_keys, log):
    old = own_keys.load().signer
    new = own_keys.rotate().signer
    assert (sealed().key, sealed().size, new.name, faults()) == (new.public, 12, old.name, [])
    assert Receipt.objects.latest("sequence").content["after"] == str(new.public)
    assert Head.open(TreeHead.objects.get(size=11).note, keyring().public).key == old.public
    assert (old.reveal() in own_keys.file.read_text(), own_keys.file.stat().st_mode & 0o777) == (False, 0o600)


def test_a_log_whose_private_key_is_lost_goes_on_from_the_public_one(own_keys, log):
    own_keys.file.write_text(str(own_keys.load().signer.public))
    assert "must start with a private key" in faults()[0]
    own_keys.rotate()
    assert faults() == []


def test_machines_share_a_key_through_the_setting(own_keys, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(keys.SETTING, ",".join((shared := own_keys.rotate()).reveal()))
    assert keys.Keys(Home(tmp_path / "elsewhere")).load() == shared
    with pytest.raises(Invalid, match="Add --private"):
        keys.run(["--rotate"])
    keys.run(["--rotate", "--private"])
    monkeypatch.setenv(keys.SETTING, capsys.readouterr().out)
    assert own_keys.load().retired == tuple(shared.public)

    monkeypatch.setenv(keys.SETTING, shared.signer.reveal()[:-1])
    with pytest.raises(Invalid, match="A key in MEREHAVEN_LOG_KEY is not an Ed25519 key"):
        keys.Keys.checked(own_keys.home)


def test_a_row_that_cannot_be_read_raises_the_alarm(world):
    for _ in range(2):
        write()
        seal(now=timezone.now())
    as_superuser("UPDATE reviews_treehead SET signed_at = 'infinity' WHERE size = 1")
    assert (faults(), Alarm.objects.count()) == (["A part of it cannot be read (DataError)."], 1)


def test_a_receipt_at_a_leaf_outside_the_tree_is_found(world):
    write()
    seal(now=timezone.now())
    forged = write()
    leaf = "reviews_leaf (index, receipt_id, sequence, hashes) VALUES (-1, %(id)s, 0, '')"
    hide = f"DELETE FROM reviews_unsealed; INSERT INTO {leaf}"
    constraint = "ALTER TABLE reviews_leaf {} CONSTRAINT leaf_is_in_the_tree"
    as_superuser(f"{constraint.format('DROP')}; {hide}", id=forged.pk)
    try:
        assert "no leaf and wait for none" in faults()[0]
    finally:
        as_superuser(f"DELETE FROM reviews_leaf WHERE index < 0; {constraint.format('ADD')} CHECK (index >= 0)")
