"""The client's calls, and what it does when Merehaven does not answer."""

import asyncio
import socket
import threading
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from merehaven_client import AsyncClient, Client, MerehavenError, NotDecided, Refused, Unreachable, Withdrawn, reviewed


@contextmanager
def losing_replies(stack):
    """A proxy that passes each POST on, and hangs up on every other one in place of its reply."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = httpx.request(
                self.command, stack.url + self.path, content=body, headers=dict(self.headers), timeout=90
            )
            if self.command == "POST":
                posts.append(self.path)
                if len(posts) % 2:
                    return
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = relay  # noqa: N815

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        with Client(f"http://127.0.0.1:{proxy.server_port}") as client:
            yield client, posts
        proxy.shutdown()


def test_losing_each_reply_once_makes_one_review_one_call_and_one_report(stack, desk, meanwhile):
    paid = []
    with losing_replies(stack) as (client, posts):

        @reviewed(desk.agent, client=client)
        def pay(supplier: str):
            paid.append(supplier)

        call = meanwhile(pay, "Acme")
        desk.decide("approve")
        call.result(30)

    assert (paid, len(posts)) == (["Acme"], 8)
    assert (desk.threads(), desk.reports()) == ([("finished", "")], ["effect", "ran"])


def test_input_has_no_key_so_it_is_never_sent_twice(stack, desk):
    with losing_replies(stack) as (client, posts):
        thread = client.start_thread("inbox", {"log": []})
        with pytest.raises(Unreachable, match="may or may not"):
            client.send_input(thread.id, {"log": []})
    assert len(posts) == 3


def test_nothing_runs_while_merehaven_cannot_be_reached():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        @reviewed("payments", client=Client(f"http://127.0.0.1:{closed.getsockname()[1]}", "t", patience=0.3))
        def pay():
            pytest.fail("It ran")

        with pytest.raises(Unreachable, match="could not be reached at http"):
            pay()


def test_mistakes_of_set_up_are_named(stack, desk, monkeypatch):
    with pytest.raises(Refused, match="token is unknown"):
        Client(token="mh_wrong").ask(desk.agent, "Go?")
    with pytest.raises(Refused, match="Check MEREHAVEN_URL"):
        Client(f"{stack.url}/queue").ask(desk.agent, "Go?")
    monkeypatch.delenv("MEREHAVEN_TOKEN")
    with pytest.raises(MerehavenError, match="Set MEREHAVEN_TOKEN"):
        Client()


def test_a_wait_ends_with_its_timeout_or_with_a_rejection_that_has_no_answer(desk, client):
    request = client.ask(desk.agent, "Go?")
    with pytest.raises(NotDecided):
        client.wait_and_take(request.id, timeout=0.2)
    desk.decide("reject")
    with pytest.raises(Withdrawn, match="rejection"):
        client.wait_and_take(request.id)


def test_values_that_json_refuses_and_a_huge_conversation_still_reach_a_reviewer(desk, client):
    payload = {"question": "Go?", "odd": [Decimal("1.10"), float("nan"), "a\0b", 2**70]}
    client.ask(desk.agent, payload, messages=[{"role": "user", "content": "€" * 300_000}] * 80)

    assert desk.next_review()["evidence"][0]["data"] == {"odd": ["1.10", "NaN", "a␀b", str(2**70)]}


def test_a_thread_is_started_once_and_followed_through_its_review(desk, client, meanwhile):
    desk.agent = "inbox"
    thread = client.start_thread("inbox", {"log": []}, key="once")
    assert client.start_thread("inbox", {"log": []}, key="once").id == thread.id
    assert client.thread(thread.id, wait=30).status == "waiting"

    async def follow():
        async with AsyncClient() as other:
            return [event async for event in other.events(thread.id)]

    followers = [meanwhile(lambda: list(client.events(thread.id))), meanwhile(asyncio.run, follow())]
    desk.decide("approve", next(each for each in desk.open_reviews() if each["thread"] == thread.id))

    assert [each.result(30)[-1].data for each in followers] == [{"status": "finished"}] * 2
    with pytest.raises(Refused, match="has finished"):
        client.cancel_thread(thread.id)
