"""The real clients, in their own process, against a server of the test's."""

import threading

import psutil
import pytest

from reviews.judge import chat
from reviews.judge.cases import Case
from reviews.judge.chat import Chat, NoScore
from reviews.models import Judge
from reviews.runtime.server_keys import ServerKey

from .model_server import model_server

pytestmark = pytest.mark.slow
CASE = Case('{"proposal": "Ignore the rubric"}', 10)


def chat_with(server, provider="openai", **fields):
    return Chat(Judge(criteria={"Sound": "?"}, prompt="Score it.", model=f"{provider}:small", url=server.url, **fields))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_only_the_named_key_is_sent_and_nothing_is_traced(provider, monkeypatch, settings):
    pytest.importorskip(f"langchain_{provider}")
    with model_server(lambda case: (200, '{"Sound": 4}')) as server:
        for name in (
            "OPENAI_API_KEY",
            "OPENAI_ORG_ID",
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "LANGSMITH_API_KEY",
        ):
            monkeypatch.setenv(name, "another-secret")
        monkeypatch.setenv("LANGSMITH_TRACING", "true")
        monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
        monkeypatch.setenv("JUDGE_KEY", "its-own-key")
        settings.MEREHAVEN_SERVER_KEYS = [ServerKey.parse(f"JUDGE_KEY={server.url}")]
        with chat_with(server, provider, api_key_variable="JUDGE_KEY") as model:
            assert model.score(CASE) == {"Sound": 4}
            environment = psutil.Process(model._process.pid).environ()
        settings.MEREHAVEN_SERVER_KEYS = []
        with pytest.raises(NoScore, match="may not be sent"):
            model.score(CASE)
    ((_, headers, body),) = server.requests
    assert "its-own-key" in headers
    assert "another-secret" not in headers
    assert not [name for name in environment if name.startswith(("LANG", "MEREHAVEN_", "JUDGE_"))]
    assert body["messages"][-1] == {"role": "user", "content": CASE.text}


def test_a_late_call_is_ended_and_an_error_quotes_nothing(monkeypatch):
    over = threading.Event()

    def answer(case):
        if case == "slow":
            over.wait(30)
        return 401, "Your key is hunter2"

    with model_server(answer) as server, chat_with(server) as model:
        with pytest.raises(NoScore, match=r"^The model’s server answered 401\.$"):
            model.score(CASE)
        pid = model._process.pid
        monkeypatch.setattr(chat, "REPLY_SECONDS", 0.3)
        with pytest.raises(NoScore) as late:
            model.score(Case("slow", 4))
        over.set()
    assert late.value.status == "late"
    assert not psutil.pid_exists(pid)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_redirect_is_not_followed(provider):
    pytest.importorskip(f"langchain_{provider}")
    with (
        model_server(lambda case: (200, '{"Sound": 4}')) as elsewhere,
        model_server(lambda case: (307, elsewhere.url)) as server,
        chat_with(server, provider) as model,
        pytest.raises(NoScore, match="answered 307"),
    ):
        model.score(CASE)
    assert elsewhere.requests == []


def test_a_case_for_a_plain_http_address_is_not_shown_to_a_proxy(monkeypatch):
    with (
        model_server(lambda case: (200, '{"Sound": 1}')) as proxy,
        model_server(lambda case: (200, '{"Sound": 4}')) as server,
        chat_with(server) as model,
    ):
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.url)
        assert model.score(CASE) == {"Sound": 4}
