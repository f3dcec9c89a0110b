"""A backup taken under load, and what a restore of it does and refuses."""

import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import httpx
import pytest

from benchmarks.stack import Api, Stack, eventually

from ..receivers import mail_receiver
from .jobs import CONFIG, agree, ask, names_done

pytestmark = pytest.mark.xdist_group("backups")

PAUSED = [f"paused{number}" for number in range(3)]
METRICS_TOKEN = "m" * 32


def in_a_new_home(**env):
    stack = Stack("--config", CONFIG, env=env)
    stack.home = stack.folder / "a new home"
    stack.env |= {"MEREHAVEN_HOME": str(stack.home), "EFFECTS": str(stack.folder)}
    return stack


@pytest.fixture(scope="module")
def old():
    """It has stopped. Its work went on before, during and after the backup."""
    with in_a_new_home() as stack:
        shared_heads = stack.env["MEREHAVEN_HEADS_FOLDER"] = str(stack.folder / "shared-heads")
        feed, boss, auditor = (
            stack.start().api("feed", "service"),
            stack.api("boss", "manager"),
            stack.api("aud", "auditor"),
        )
        stack.command("user", "boss", "--email", "boss@bank.test")
        (held,) = boss.reviews(feed.start("metered", {"messages": ["Dana"]}))
        assert boss.post("stops/", {"agent": "metered", "message": "To hold an approval."}).status == 200
        boss.decide(held, "approve")
        paused, stopping, serial, decided = ask(feed, boss, PAUSED), threading.Event(), count(), []

        def load():
            while not stopping.is_set():
                decided.extend(agree(boss, review) for review in ask(feed, boss, [f"load{next(serial)}"]))

        with ThreadPoolExecutor(3) as pool:
            loads = [pool.submit(load) for _ in range(3)]
            try:
                eventually(lambda: len(decided) >= 5)
                before = list(decided)
                stack.command("backup", "backup.zip")
                after = len(decided)
                eventually(lambda: len(decided) > after + 3)
            finally:
                stopping.set()
        assert [each.result() for each in loads] == [None] * 3
        assert after > len(before), "The load must have gone on during the backup."
        (stack.folder / "public.key").write_text(stack.command("key"))
        auditor.get("tree-head/")
        stack.stop()
        yield SimpleNamespace(
            stack=stack,
            file=stack.folder / "backup.zip",
            paused=paused,
            held=held,
            acknowledged=before,
            shared_heads=shared_heads,
        )


@pytest.fixture
def mailbox():
    with mail_receiver() as receiver:
        yield receiver


def held_jobs(stack):
    metrics = stack.request("/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}).text
    return float(re.search(r'merehaven_threads_held{agent="job"} (\S+)', metrics)[1])


def test_it_restores_into_an_empty_home_stopped_with_a_sound_log_and_its_threads_resume(old, mailbox):
    with in_a_new_home(
        MEREHAVEN_HEADS_FOLDER=old.shared_heads,
        MEREHAVEN_EMAIL_URL=f"smtp://127.0.0.1:{mailbox.port}",
        MEREHAVEN_METRICS_TOKEN=METRICS_TOKEN,
    ) as new:
        assert "For a drill, unset it" in new.refusal("restore", old.file)
        said = new.command("restore", old.file, "--take-over")
        for part in ("The log verifies", "Later receipts lost", "is stopped", "asked again"):
            assert part in said
        assert list(old.stack.folder.glob("shared-heads/before-restore-*/latest.head"))
        new.start()
        feed, boss, auditor = (Api(new, old.stack.api(name).token) for name in ("feed", "boss", "aud"))
        switches = {switch["agent"]: switch for switch in boss.get("stops/").json()["results"]}
        assert switches.keys() == {None, "metered"}
        assert "Restored the backup" in switches[None]["message"]
        kept = {boss.get(f"reviews/{each['review']}/").json()["decision"]["id"] for each in old.acknowledged}
        assert kept == {each["id"] for each in old.acknowledged}

        for review in old.paused:
            agree(boss, review)
        eventually(lambda: held_jobs(new) >= len(PAUSED))  # So the worker is at work, and could have delivered.
        eventually(lambda: new.request("/readyz").status == 200)
        assert "A restore has stopped every agent" in new.command("doctor")
        assert names_done(new.folder) == []
        assert mailbox.received == []

        for switch in switches.values():
            assert boss.post(f"stops/{switch['id']}/lift/", {"message": "Reconciled."}).status == 200
        assert [feed.thread(each["thread"], "finished")["values"]["answer"] for each in old.paused] == ["Yes"] * 3
        assert names_done(new.folder, "paused") == PAUSED
        eventually(lambda: any("was stopped by" in mail["subject"] for mail in mailbox.received))

        (again,) = boss.reviews(old.held["thread"])
        assert again["replaces"] == old.held["id"]
        assert boss.get(f"reviews/{old.held['id']}/").json()["delivery"] == "stale"

        def is_at_rest():
            """Each decision is delivered, unless the backup caught its step under way and it waits for a manager."""
            reviews = auditor.get("reviews/?status=decided&limit=200").json()["results"]
            threads = [review["thread"] for review in reviews if review["delivery"] != "applied"]
            return all(auditor.get(f"threads/{thread}/").json()["status"] == "failed" for thread in threads)

        eventually(is_at_rest)
        headers = {"Authorization": f"Bearer {auditor.token}"}
        pack = httpx.get(f"{new.url}/api/v1/audit-pack/?everything=true", headers=headers, trust_env=False, timeout=60)
        (new.folder / "pack.zip").write_bytes(pack.content)
        assert "whole log" in new.command("verify", "pack.zip", "--key", old.stack.folder / "public.key", "--quiet")
        assert "already running" in new.refusal("restore", old.file, "--take-over")
        assert "ERROR" not in new.output.upper()


def test_a_backup_is_private_and_neither_command_overwrites_anything(old):
    assert old.file.stat().st_mode & 0o077 == 0
    assert "exists already" in old.stack.refusal("backup", old.file)
    assert "not empty" in old.stack.refusal("restore", old.file, "--take-over")
    assert "Cannot write" in old.stack.refusal("backup", "nowhere/backup.zip")
    assert old.stack.processes() == []


def test_a_restore_that_fails_part_way_cannot_be_started_and_can_be_finished(old):
    with in_a_new_home() as new:
        new.home.mkdir(mode=0o711)
        (new.home / "heads").write_text("In the way, so that it fails after the data is in and before the stop is on.")
        assert "Cannot use" in new.refusal("restore", old.file)
        assert "did not finish" in new.refusal("up", "--port", "0")

        (new.home / "heads").unlink()
        assert "The log verifies" in new.command("restore", old.file)


def test_a_file_that_is_not_a_whole_backup_is_refused_before_any_database_is_made(old):
    whole = old.file.read_bytes()
    middle = len(whole) // 2
    with in_a_new_home() as new:
        with zipfile.ZipFile(old.file) as source, zipfile.ZipFile(new.folder / "newer", "w") as newer:
            for name in source.namelist():
                newer.writestr(name, source.read(name).replace(b'"0001_initial"', b'"9999_future"'))
        (new.folder / "short").write_bytes(whole[:middle])
        (new.folder / "flipped").write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
        for name, cause in {"short": "cut short", "flipped": "checksum", "newer": "newer Merehaven"}.items():
            assert cause in new.refusal("restore", name)
        assert not (new.home / "postgres").exists()
