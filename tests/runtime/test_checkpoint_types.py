"""What a graph puts in its state comes back from PostgreSQL as itself, or not at all."""

import copy
import math
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum, Flag, IntEnum, auto
from http import HTTPStatus
from pathlib import Path
from typing import Any, Generic, NamedTuple, NotRequired, TypeVar
from uuid import UUID, uuid4

import ormsgpack
import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt
from openai.types import CompletionUsage
from pydantic import BaseModel, ConfigDict, Field, RootModel, SecretStr, computed_field
from typing_extensions import TypedDict

from reviews.runner import sources, wire
from reviews.runner.checkpoints.saver import Saver
from reviews.runner.checkpoints.serializer import ProjectSerializer, UnreadableValue
from reviews.runtime import database as connections
from reviews.runtime import leases
from reviews.runtime.hosted.storage import Storage

from ..graphs.outside import Script, credit

T = TypeVar("T")
USAGE = CompletionUsage(completion_tokens=1, prompt_tokens=2, total_tokens=3)


class Status(Enum):
    HELD = "held"
    PAIR = (1, 2)


class Stage(str, Enum):  # noqa: UP042
    HELD = "held"


class Rank(IntEnum):
    HIGH = 2


class Rights(Flag):
    READ = auto()
    WRITE = auto()


class Point(NamedTuple):
    x: int
    status: Status


@dataclass(frozen=True)
class Hold:
    status: Any

    class Reason(Enum):
        FRAUD = 1


@dataclass
class Price:
    cents: int
    checks: int = field(init=False, default=0)

    def __post_init__(self):
        self.cents *= 100


class Payee(BaseModel):
    name: str


class Company(Payee):
    number: int


class Payment(BaseModel):
    payee: Payee
    extra: Any = None


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    is_held: bool = Field(default=False, alias="isHeld")
    pair: tuple[int, int] = (1, 2)

    @computed_field
    def label(self) -> str:
        return "held"


class Reply(BaseModel):
    code: HTTPStatus
    usage: CompletionUsage
    key: SecretStr


class Box(BaseModel, Generic[T]):
    item: T


class Names(RootModel[list[str]]):
    pass


class State(TypedDict, total=False):
    value: Any
    stage: NotRequired[Stage | None]
    code: HTTPStatus


def serializer(folder=Path(__file__).parent, packages=(), allowed=()):
    return ProjectSerializer(folders=[folder], packages=packages, storage=sources.Storage(allowed_types=tuple(allowed)))


def stock():
    return JsonPlusSerializer(allowed_msgpack_modules=None)


@dataclass
class DirectWorker:
    """Serves a saver's requests at once, by way of the bytes that would cross the pipe."""

    storage: Storage

    def request(self, method, *arguments):
        reply = Future()
        reply.set_result(wire.unpack(wire.pack(self.storage.serve(method, wire.unpack(wire.pack(list(arguments)))))))
        return reply


class Thread:
    """Each run has a new saver and serializer, as after a restart."""

    def __init__(self, graph):
        self.graph = graph
        self.config = {"configurable": {"thread_id": str(uuid4())}}

    def run(self, given, *, as_released=False, **options):
        graph = copy.copy(self.graph)
        thread_id = self.config["configurable"]["thread_id"]
        lease = leases.take(thread_id, uuid4())
        try:
            with connections.borrow() as connection:
                if as_released:
                    graph.checkpointer = PostgresSaver(connection, serde=stock())
                else:
                    worker = DirectWorker(Storage(thread_id, "", lease))
                    graph.checkpointer = Saver(worker, graph, serde=serializer(**options))
                return graph.invoke(given, self.config, durability="sync")
        finally:
            leases.release(lease)

    def resume(self, answer="ok", **options):
        return self.run(Command(resume=answer), **options)


def pausing(update, seen, pauses=1):
    def ask(state):
        interrupt("Any note?")
        seen.append(state)

    nodes = [("write", lambda state: update), *((f"ask{number}", ask) for number in range(pauses))]
    return StateGraph(State).add_sequence(nodes).add_edge(START, "write").compile()


def after_pause(value, key="value", **options):
    seen = []
    thread = Thread(pausing({key: value}, seen))
    thread.run({}, **options)
    thread.resume(**options)
    return seen[0][key]


@pytest.mark.parametrize(
    "value",
    [
        Status.HELD,
        Status.PAIR,
        Stage.HELD,
        Rank.HIGH,
        Rights.READ | Rights.WRITE,
        Hold.Reason.FRAUD,
        {"status": [Status.HELD, Stage.HELD]},
        {Status.HELD: 1, (Rank.HIGH, "a"): {Stage.HELD: Hold(1)}},
        {Hold(Status.HELD)},
        frozenset({(1, Status.HELD)}),
        Point(1, Status.HELD),
        Price(25),
        Hold(Payment(payee=Payee(name="Acme"), extra=[Hold(Point(1, Status.HELD)), {"a": Payee(name="Bo")}])),
        Payment(payee=Company(name="Acme", number=7), extra=Names(["a"])),
        Strict(isHeld=True),
        Reply(code=HTTPStatus.OK, usage=USAGE, key=SecretStr("k")),
        Box[Payee](item=Payee(name="Acme")),
        Names(["a"]),
        ToolMessage("x", tool_call_id="1", artifact=[Hold(Status.HELD), Payee(name="A"), Document("page")]),
        [Decimal("1.10"), UUID(int=1), datetime(2030, 1, 1, tzinfo=UTC), date(2030, 1, 1), time(9), Path("a/b")],
        "before\0after",
        math.nan,
        -math.inf,
        1e22,
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_comes_back_as_itself(database, value):
    back = after_pause(value)
    assert type(back) is type(value)
    assert repr(back) == repr(value)


def test_a_sent_argument_comes_back_as_itself(database):
    def check(sent):
        interrupt("Genuine?")
        return {"value": sent["hold"].status is Status.HELD}

    builder = StateGraph(State).add_node("check", check)
    builder.add_conditional_edges(START, lambda state: [Send("check", {"hold": Hold(Status.HELD)})])
    thread = Thread(builder.compile())
    thread.run({})
    assert thread.resume()["value"] is True


def test_a_task_result_comes_back_as_itself(database):
    @task
    def screen():
        return Hold(Stage.HELD)

    @entrypoint()
    def flow(given):
        hold = screen().result()
        interrupt("Any note?")
        return hold.status is Stage.HELD

    thread = Thread(flow)
    thread.run({})
    assert thread.resume() is True


@pytest.mark.parametrize("value", [HTTPStatus.OK, Hold(HTTPStatus.OK), {HTTPStatus.OK: 1}])
def test_a_foreign_class_in_the_state_schema_is_built(database, value):
    assert repr(after_pause(value)) == repr(value)


@pytest.mark.parametrize("value", [USAGE, [Hold(USAGE)], Payment(payee=Payee(name="A"), extra=USAGE)])
def test_a_foreign_class_fails_until_it_is_allowed(database, value):
    remedy = r"add openai\.types\.completion_usage\.CompletionUsage to MEREHAVEN_ALLOWED_TYPES"
    with pytest.raises(UnreadableValue, match=remedy):
        after_pause(value)
    assert after_pause(value, allowed=[(CompletionUsage.__module__, "CompletionUsage")]) == value


def test_a_local_class_is_not_mistaken_for_one_of_the_same_name(database):
    class Status(Enum):
        HELD = "held"

    with pytest.raises(UnreadableValue, match=r"Status.*inside a function"):
        after_pause(Status.HELD)


def test_a_payload_that_cannot_be_built_is_plain_data(database):
    @dataclass
    class Local:
        status: Status

    def ask(state):
        return {"value": interrupt([USAGE, Local(Status.HELD)])}

    thread = Thread(StateGraph(State).add_node(ask).add_edge(START, "ask").compile())
    (asked,) = thread.run({})["__interrupt__"]
    assert serializer().loads_typed(serializer().dumps_typed(asked)).value == [
        USAGE.model_dump(),
        {"status": Status.HELD},
    ]
    assert thread.resume()["value"] == "ok"


def test_a_providers_objects_in_a_message_are_plain_data():
    message = AIMessage("Hi", response_metadata={"usage": USAGE, "code": HTTPStatus.OK})
    back = serializer().loads_typed(serializer().dumps_typed([message]))
    assert back[0].response_metadata == {"usage": USAGE.model_dump(), "code": 200}


@pytest.mark.parametrize("is_deep", [False, True])
def test_a_stock_agent_resumes(database, is_deep):
    calls = [{"name": "credit", "args": {"account": "A", "amount": 5}, "id": "1"}]
    if is_deep:
        calls.append({"name": "write_file", "args": {"file_path": "/note", "content": "x"}, "id": "2"})
        agent = create_deep_agent(Script(calls=calls), [credit], interrupt_on={"credit": True})
    else:
        agent = create_agent(Script(calls=calls), [credit], middleware=[HumanInTheLoopMiddleware({"credit": True})])
    thread = Thread(agent)
    thread.run({"messages": [HumanMessage("Credit A.")]})
    thread.resume({"decisions": [{"type": "approve"}]})
    assert "credited 5.0 to A" in [message.content for message in thread.run(None)["messages"]]


@pytest.mark.parametrize(
    "value",
    [
        [HumanMessage("Hi"), AIMessage("", tool_calls=[{"name": "a", "args": {"b": [1]}, "id": "1"}])],
        {"a": (Status.HELD, Hold(Point(1, Status.HELD))), 2: {Decimal(1)}},
        Payment(payee=Payee(name="Acme")),
        Send("node", {"hold": Hold(Hold.Reason.FRAUD)}),
        Command(update={"a": 1}, goto="b"),
        b"bytes",
        None,
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_bytes_are_those_that_langgraph_writes(value):
    assert serializer().dumps_typed(value) == stock().dumps_typed(value)


@pytest.mark.parametrize("value", [{Status.HELD: 1}, ToolMessage("x", tool_call_id="1", artifact=Hold(1))])
def test_langgraph_reads_the_added_tags_as_it_read_their_absence(value):
    assert stock().loads_typed(serializer().dumps_typed(value)) == stock().loads_typed(stock().dumps_typed(value))


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_thread_that_an_earlier_release_paused_gets_its_members_back_and_keeps_them(database, is_nested):
    seen = []
    graph = pausing({"stage": Stage.HELD, "value": [Status.HELD]}, seen, pauses=3)
    if is_nested:
        graph = StateGraph(State).add_node("inner", graph).add_edge(START, "inner").compile()
    thread = Thread(graph)
    thread.run({}, as_released=True)
    for _ in range(3):
        thread.resume()
    assert [(state["stage"] is Stage.HELD, state["value"]) for state in seen] == [(True, [Status.HELD])] * 3


def test_inlined_text_that_the_schema_does_not_explain_is_kept_as_text(database):
    seen = []
    thread = Thread(pausing({"value": Stage.HELD, "stage": "unheard of"}, seen, pauses=2))
    thread.run({}, as_released=True)
    thread.resume()
    thread.resume()
    assert repr(seen[1]) == repr({"value": "held", "stage": "unheard of"})


@pytest.mark.parametrize("name", ["pausing", "Thread", "HTTPStatus"])
def test_only_a_data_class_that_the_project_defines_is_built(name):
    stored = ormsgpack.packb(ormsgpack.Ext(0, ormsgpack.packb([__name__, name, 200])))
    with pytest.raises(UnreadableValue, match=name):
        serializer().loads_typed(("msgpack", stored))
