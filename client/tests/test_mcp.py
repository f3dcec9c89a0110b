"""The gateway, driven by the official MCP client."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from benchmarks.faults.ways_in.kinds import Kind
from benchmarks.faults.ways_in.network import Proxy
from benchmarks.stack import eventually

BIN = Path(sys.executable).parent
TILL = [sys.executable, str(Path(__file__).with_name("till.py"))]
ERAS = ["auto", "legacy"]


@pytest.fixture(autouse=True)
def _on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")


def text_of(result):
    return "\n".join(block.text for block in result.content)


async def decided(desk, call, kind, **fields):
    calling = asyncio.ensure_future(call)
    review = await asyncio.to_thread(desk.decide, kind, **fields)
    return review, await asyncio.wait_for(calling, 30)


@pytest.mark.parametrize("mode", ERAS)
def test_the_documented_gateway_before_the_git_server_approves_edits_and_rejects(desk, examples, mode):
    examples.save("how-to/external/mcp.md")
    folder = examples.folder
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.test"]
    for command in (["init", "-qb", "main"], ["commit", "-q", "--allow-empty", "-m", "First"]):
        subprocess.run([*git, *command], check=True)
    (entry,) = json.loads((folder / "mcp.json").read_text())["mcpServers"].values()
    gateway = StdioServerParameters(command=entry["command"], args=entry["args"], env=dict(os.environ), cwd=folder)
    direct = StdioServerParameters(command="mcp-server-git", env=dict(os.environ))
    here = {"repo_path": str(folder)}

    async def work():
        async with Client(gateway, mode=mode) as client, Client(direct, mode=mode) as server:
            assert (await client.list_tools()).tools == (await server.list_tools()).tools

            def branch(name):
                return client.call_tool("git_create_branch", here | {"branch_name": name})

            await decided(desk, branch("approved"), "approve")
            _, edited = await decided(desk, branch("proposed"), "edit", args=here | {"branch_name": "edited"})
            _, rejected = await decided(desk, branch("rejected"), "reject")
            review, status = await decided(desk, client.call_tool("git_status", here), "approve")
        assert "A reviewer changed the arguments" in text_of(edited)
        assert rejected.is_error
        assert "I checked." in text_of(rejected)
        assert "server_says_read_only" in str(
            desk.query("SELECT frozen FROM reviews_review WHERE id = %s", review["id"])
        )
        assert "On branch main" in text_of(status)

    asyncio.run(work())
    branches = subprocess.check_output([*git, "branch", "--format=%(refname:short)"], text=True)
    assert branches.split() == ["approved", "edited", "main"]
    assert desk.reports() == ["effect", "ran"] * 3


class Till:
    def __init__(self, agent, book, processes):
        self.agent, self.book, self.processes = agent, book, processes

    def start(self, command, **options):
        process = self.processes.enter_context(subprocess.Popen(command, text=True, **options))
        self.processes.callback(process.terminate)
        return process

    def _served(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.start([*TILL, str(port)])

        def is_up():
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        eventually(is_up)
        return ["--url", f"http://127.0.0.1:{port}/mcp"]

    def gateway(self, front="stdio", back="stdio"):
        arguments = ["--agent", self.agent, *(self._served() if back == "http" else ["--", *TILL])]
        if front == "stdio":
            return StdioServerParameters(command="merehaven-mcp", args=arguments, env=dict(os.environ))
        return (
            self.start(["merehaven-mcp", "--listen", "0", *arguments], stderr=subprocess.PIPE)
            .stderr.readline()
            .split()[-1]
        )

    @property
    def lines(self):
        return self.book.read_text().splitlines() if self.book.exists() else []


@pytest.fixture
def till(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("TILL_BOOK", str(tmp_path / "book"))
    with ExitStack() as processes:
        yield Till(desk.agent, tmp_path / "book", processes)


@pytest.mark.parametrize("mode", ERAS)
@pytest.mark.parametrize(("front", "back"), [("stdio", "stdio"), ("stdio", "http"), ("http", "stdio")])
def test_on_each_transport_a_wait_is_kept_alive_and_the_servers_questions_pass(desk, till, front, back, mode):
    beats = []

    async def on_progress(progress, total, message):
        beats.append(message)

    async def give_pin(context, params):
        return ElicitResult(action="accept", content={"pin": "1234"})

    async def work():
        async with Client(till.gateway(front, back), mode=mode, elicitation_callback=give_pin) as client:
            token = (await client.read_resource("till://token")).contents[0].text
            assert token == "none" or back == "http"
            call = client.call_tool("pay", {"to": "Acme"}, progress_callback=on_progress)
            await decided(desk, call, "edit", args={"to": "Zoë"})
            await decided(desk, client.call_tool("pay_with_pin", {"to": "Bolt"}), "approve")

    asyncio.run(work())
    assert till.lines == ["Zoë", "Bolt 1234"]
    assert beats[0].startswith("Waiting for a review: http")
    assert desk.threads() == [("finished", "")] * 2


@pytest.mark.parametrize("front", ["stdio", "http"])
def test_a_client_that_gives_up_and_calls_again_finds_the_same_request_even_after_a_restart(desk, till, front):
    async def work():
        async with Client(till.gateway(front)) as client:
            calling = asyncio.ensure_future(client.call_tool("pay", {"to": "Acme"}))
            await asyncio.to_thread(desk.next_review)
            calling.cancel()
            await asyncio.sleep(3)
            await asyncio.to_thread(desk.decide, "approve")
            await asyncio.sleep(1)
        assert till.lines == []
        async with Client(till.gateway(front)) as client:
            await asyncio.wait_for(client.call_tool("pay", {"to": "Acme"}), 30)
            await decided(desk, client.call_tool("pay", {"to": "Acme"}), "reject")

    asyncio.run(work())
    assert (till.lines, len(desk.threads())) == (["Acme"], 2)


def test_a_call_made_again_without_a_cancellation_takes_the_place_of_the_first(desk, till):
    async def work():
        async with Client(till.gateway()) as client:
            first = asyncio.ensure_future(client.call_tool("pay", {"to": "Acme"}))
            await asyncio.to_thread(desk.next_review)
            second = asyncio.ensure_future(client.call_tool("pay", {"to": "Acme"}))
            assert "did not run" in text_of(await first)
            await decided(desk, second, "approve")

    asyncio.run(work())
    assert (till.lines, len(desk.threads())) == (["Acme"], 1)


def test_the_review_of_a_call_that_has_already_run_says_so(desk, till):
    edits = {"Acme": "Zoë", "Bolt": "Bolt Ltd", "Zoë": "Crow"}

    async def work():
        async with Client(till.gateway()) as client:
            for payee in ("Acme", "Bolt", "Acme", "Zoë"):
                review, _ = await decided(
                    desk, client.call_tool("pay", {"to": payee}), "edit", args={"to": edits[payee]}
                )
                yield str(desk.query("SELECT frozen FROM reviews_review WHERE id = %s", review["id"]))

    async def warnings():
        return [("already gone to the server" in shown, "same_call_sent" in shown) async for shown in work()]

    assert asyncio.run(warnings()) == [(False, False), (False, False), (True, True), (True, True)]


def test_a_call_whose_server_died_is_not_tried_again_until_a_manager_has_looked(desk, till):
    async def work():
        async with Client(till.gateway()) as client:
            with pytest.raises(Exception, match="server has ended"):
                await decided(desk, client.call_tool("pay_and_die", {}), "approve")
        async with Client(till.gateway()) as client:
            assert "does not know whether it acted" in text_of(await client.call_tool("pay_and_die", {}))

    asyncio.run(work())
    assert (till.lines, desk.threads()) == (["died"], [("running", "outcome_unknown")])


def test_a_gateway_that_is_told_to_stop_lets_a_running_call_finish(desk, till):
    url = till.gateway("http")

    async def work():
        with suppress(Exception):  # The port closes under this client.
            async with Client(url) as client:
                await client.call_tool("pay_slowly", {})

    threading.Thread(target=asyncio.run, args=[work()], daemon=True).start()
    desk.decide("approve")
    eventually(lambda: till.lines)
    till.processes.close()

    assert (till.lines, desk.threads()) == (["began", "paid"], [("finished", "")])


def test_a_client_that_quits_during_a_call_leaves_its_outcome_unknown(desk, till):
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    lines = [
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "pay_slowly"}},
    ]
    gateway = till.start(["merehaven-mcp", "--agent", desk.agent, "--", *TILL], stdin=subprocess.PIPE)
    gateway.stdin.writelines(json.dumps(line | {"jsonrpc": "2.0"}) + "\n" for line in lines)
    gateway.stdin.flush()
    desk.decide("approve")
    eventually(lambda: till.lines)

    # As the SDK's client ends a server.
    for end in (gateway.stdin.close, gateway.terminate):
        end()
        with suppress(subprocess.TimeoutExpired):
            gateway.wait(2)
    gateway.kill()

    assert (desk.reports(), desk.threads()) == (["unknown"], [("running", "outcome_unknown")])


def test_a_report_that_an_outage_held_up_is_sent_once_merehaven_is_back(stack, desk, till):
    impatient = "import merehaven_client.mcp.command as c; C = c.Client; c.Client = lambda: C(patience=1); c.main()"
    arguments = ["-c", impatient, "--agent", desk.agent, "--", *TILL]
    outage = SimpleNamespace(faults=[], draw=lambda method, path: Kind.REQUEST_LOST if "/reports/" in path else None)

    async def work():
        with Proxy(lambda: stack.url, outage) as network:
            environment = os.environ | {"MEREHAVEN_URL": network.url}
            async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment)) as client:
                _, result = await decided(desk, client.call_tool("pay", {"to": "Acme"}), "approve")
                assert (text_of(result), desk.reports()) == ("Acme", [])
                outage.draw = lambda method, path: None
                await asyncio.to_thread(desk.until, ("finished", ""))

    asyncio.run(work())


def test_no_other_spelling_of_a_call_reaches_the_server(desk, tmp_path):
    heard = tmp_path / "heard"
    listener = ["--", sys.executable, "-c", f"import sys; open({str(heard)!r}, 'w').write(sys.stdin.read())"]
    call = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "pay"}}
    lines = [call, [call], call | {"method": "ping", "Method": "tools/call"}, call | {"method": "Tools/Call"}]
    given = "not JSON\n" + "".join(f"{json.dumps(line)}\n" for line in lines)

    said = subprocess.check_output(["merehaven-mcp", "--agent", desk.agent, *listener], input=given, text=True)

    assert "could not be read" in said
    assert [json.loads(line) for line in heard.read_text().splitlines()] == [call | {"method": "ping"}]


def test_a_web_page_cannot_use_the_gateways_port(till):
    url = till.gateway("http")
    for headers in ({"Origin": "https://page.test"}, {"Host": "page.test"}):
        assert httpx.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers).status_code == 403


def test_a_tool_that_fails_needs_attention(desk, till):
    async def work():
        async with Client(till.gateway()) as client:
            return await decided(desk, client.call_tool("pay_and_fail", {}), "approve")

    assert asyncio.run(work())[1].is_error
    assert desk.threads() == [("running", "outcome_unknown")]


def test_input_that_comes_after_a_manager_has_closed_the_request_runs_nothing(desk, till):
    review = {}

    async def give_pin_late(context, params):
        await asyncio.to_thread(desk.until, ("running", "not_reported"))
        desk.intervene(review, "it_did_not_act")
        return ElicitResult(action="accept", content={"pin": "1234"})

    async def work():
        async with Client(till.gateway(), elicitation_callback=give_pin_late) as client:
            calling = asyncio.ensure_future(client.call_tool("pay_with_pin", {"to": "Bolt"}))
            review.update(await asyncio.to_thread(desk.decide, "approve"))
            assert "did not run" in text_of(await calling)

    asyncio.run(work())
    assert till.lines == []


def test_an_approval_is_never_used_on_a_server_with_another_environment(desk, till, monkeypatch):
    async def leave_a_call(reviews):
        async with Client(till.gateway()) as client:
            calling = asyncio.ensure_future(client.call_tool("pay", {"to": "Acme"}))
            await asyncio.to_thread(eventually, lambda: len(desk.threads()) == reviews)
            calling.cancel()

    asyncio.run(leave_a_call(1))
    desk.decide("approve")
    monkeypatch.setenv("TILL_ACCOUNT", "live")
    asyncio.run(leave_a_call(2))

    assert till.lines == []
