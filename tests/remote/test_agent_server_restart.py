"""Stopping the Agent Server itself, and starting it again."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from .dev_server import wait_until

pytestmark = pytest.mark.xdist_group("remote")


def test_nothing_is_lost_or_sent_twice_when_the_server_stops_mid_delivery(remote, server):
    # Once it has deleted a thread, `langgraph dev` no longer saves any thread's interrupts to disk.
    if server.has_deleted:
        server.stop()
        server.start()
    cases = ("during", "while-down", "after")
    during, while_down, after = threads = remote.start("payment", *cases)
    (server.files / "during.held").touch()
    remote.answer(during, "yes")
    with ThreadPoolExecutor(1) as background:
        delivery = background.submit(remote.work_apart)
        wait_until((server.files / "during.holding").exists, "the resumed run to be under way")
        server.stop()
        delivery.result()
    remote.answer(while_down, "yes")
    remote.work(*threads)
    assert remote.poll().failures == 1
    assert [thread.pauses.get().status for thread in threads] == ["delivering", "ready", "waiting"]
    assert [server.effects(case) for case in cases] == [[], [], []]

    (server.files / "during.held").unlink()
    server.start()
    remote.answer(after, "yes")
    assert remote.poll().failures == 0
    remote.work(*threads)

    assert [(thread.status, thread.cause) for thread in threads] == [("finished", "")] * 3
    assert [thread.pauses.get().status for thread in threads] == ["applied"] * 3
    assert [server.effects(case) for case in cases] == [["paid yes"]] * 3
    assert [server.answers(thread) for thread in threads] == [1, 1, 1]
