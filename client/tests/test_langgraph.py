"""LangGraph in its owner's service: what an approval allows, in both the sync and the async wrapper."""

import asyncio
import operator
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Annotated, TypedDict

import httpx
import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt
from merehaven_client import ThreadBusy, Unreachable, gate
from merehaven_client.langgraph import AsyncReviewedGraph

DONE = ("finished", "")
WAITING = ("waiting", "")
UNKNOWN = ("running", "outcome_unknown")
WITHDRAWN = ("cancelled", "")


class State(TypedDict, total=False):
    log: Annotated[list, operator.add]


def chain(*nodes, state=State):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.add_edge(START, nodes[0].__name__)


def ask(name="pay", **args):
    """Ask as LangChain's middleware does. Returns whether it was approved."""
    terms = {"action_name": name, "allowed_decisions": ["approve", "reject"]}
    answer = interrupt({"action_requests": [{"name": name, "args": args}], "review_configs": [terms]})
    return answer["decisions"][0]["type"] == "approve"


def in_parallel(*nodes):
    builder = StateGraph(State)
    for node in nodes:
        builder.add_node(node).add_edge(START, node.__name__)
    return builder


def decide_on(desk, name, kind):
    return desk.decide(kind, next(each for each in desk.open_reviews() if each["action"]["name"] == name))


def test_a_node_that_asks_something_else_gets_no_answer_and_is_reviewed_afresh(desk, service):
    payee, paid = ["Acme"], []

    def pay(state):
        if ask(to=payee[0]):
            paid.append(payee[0])

    service.host(chain(pay)).invoke()
    desk.decide("approve")
    payee[0] = "Mallory"
    service.resume()
    assert (paid, desk.next_review()["action"]["args"]) == ([], {"to": "Mallory"})

    desk.decide("approve")
    service.resume()
    assert (paid, desk.reports(), desk.threads()) == (["Mallory"], ["not_done", "ran"], [DONE, DONE])


def test_a_node_that_no_longer_asks_is_stopped_before_it_acts_on_a_rejection(desk, service):
    is_large, paid = [True], []

    def pay(state):
        if is_large[0] and not ask():
            return
        paid.append(1)

    service.host(chain(pay)).invoke()
    desk.decide("reject")
    is_large[0] = False
    service.resume()

    assert (paid, desk.threads()) == ([], [UNKNOWN])


def test_the_draft_that_is_sent_is_the_one_that_the_model_wrote_for_the_reviewer(desk, service):
    model = GenericFakeChatModel(messages=(f"Draft {number}" for number in count(1)))

    def send(state):
        draft = model.invoke("Write").text
        return {"log": [draft] if ask(text=draft) else []}

    service.host(chain(send)).invoke()
    desk.decide("approve")
    service.resume()

    assert service.values == {"log": ["Draft 1"]}


@pytest.mark.parametrize("is_in_the_asking_node", [True, False])
def test_a_step_that_fails_under_an_approval_runs_again_only_when_a_manager_says(desk, service, is_in_the_asking_node):
    tries = []

    def pay(state):
        tries.append(1)
        if len(tries) == 1:
            raise TimeoutError

    def propose(state):
        if ask() and is_in_the_asking_node:
            pay(state)
            ask("confirm")

    service.host(chain(propose) if is_in_the_asking_node else chain(propose, pay)).invoke()
    review = desk.decide("approve")
    service.resume()
    service.resume()
    with pytest.raises(ThreadBusy):
        service.invoke()
    assert (len(tries), desk.threads()) == (1, [UNKNOWN])

    desk.intervene(review, "let_it_try_again")
    service.resume()

    assert len(tries) == 2
    assert desk.threads() == ([DONE, WAITING] if is_in_the_asking_node else [DONE])


def test_a_bare_question_is_offered_only_what_its_node_can_use_and_a_rejection_sends_nothing(desk, service):
    def confirm(state):
        return {"log": ["paid"] if interrupt("Pay?") == "yes" else []}

    def test_for_truth(state):
        if interrupt("Sure?"):
            return {"log": ["sure"]}
        return None

    service.host(chain(test_for_truth, confirm)).invoke()
    assert desk.next_review()["response_schema"]["type"] == "boolean"
    desk.decide("respond", value=False)
    service.resume()
    desk.decide("reject")
    service.resume()

    assert (service.values, desk.threads()) == ({"log": []}, [DONE, WITHDRAWN])


def test_new_input_withdraws_even_an_approved_request_and_nothing_resumes_without_a_review(desk, service):
    def pay(state):
        return {"log": [ask(to=state["log"][-1])]}

    service.host(chain(pay)).invoke({"log": ["Acme"]})
    desk.decide("approve")
    service.invoke({"log": ["Bolt"]}, subject="CUS-1")
    service.resume()

    assert (service.values, desk.threads()) == ({"log": ["Acme", "Bolt"]}, [WITHDRAWN, WAITING])
    assert desk.next_review()["subject"] == "CUS-1"
    for resume in (None, Command(resume=True)):
        with pytest.raises(ValueError, match="no review"):
            service.call("invoke", resume, service.config)


def test_an_answer_to_a_thread_that_other_code_has_moved_on_is_withdrawn(desk, service):
    def pay(state):
        return {"log": [ask()]}

    service.host(chain(pay)).invoke()
    service.bare.invoke({"log": []}, service.config)
    desk.decide("approve")
    service.resume()
    assert (service.values, desk.threads()) == ({"log": []}, [WITHDRAWN])

    assert service.call("send_pauses", "t") == service.call("send_pauses", "t")
    desk.decide("approve")
    service.resume()
    assert service.values == {"log": [True]}


def test_parallel_pauses_in_a_subgraph_each_get_their_own_answer_once(desk, service):
    runs = []

    def left(state):
        runs.append(("left", ask("left")))

    def right(state):
        runs.append(("right", ask("right")))

    inner = in_parallel(left, right)
    service.host(StateGraph(State).add_node("inner", inner.compile()).add_edge(START, "inner")).invoke()
    for name, kind in (("right", "reject"), ("left", "approve")):
        decide_on(desk, name, kind)
        service.resume()

    assert (runs, desk.threads()) == ([("right", False), ("left", True)], [DONE, DONE])


def test_tools_that_share_a_tool_node_never_get_each_others_answers(desk, service):
    paid = []

    def pay(to: str) -> str:
        """Pay."""
        if ask(to=to):
            paid.append(to)
        return "Done"

    service.host(StateGraph(MessagesState).add_node("tools", ToolNode([pay])).add_edge(START, "tools"))
    calls = [{"name": "pay", "args": {"to": each}, "id": each} for each in ("Acme", "Bolt")]
    service.invoke({"messages": [AIMessage("", tool_calls=calls)]})
    for _ in calls:
        review = desk.next_review()
        desk.decide("approve" if review["action"]["args"]["to"] == "Acme" else "reject", review)
        service.resume()

    assert (paid, desk.threads()) == (["Acme"], [DONE, DONE])


def test_each_breakpoint_has_its_own_review_and_a_rejection_passes_none(desk, service):
    def draft(state):
        return {"log": ["drafted"]}

    def pay(state):
        return {"log": ["paid"]}

    def notify(state):
        return {"log": ["told"]}

    service.host(chain(draft, pay, notify), {"interrupt_before": ["pay", "notify"]}).invoke()
    assert desk.decide("approve")["action"] == {"name": "pay", "args": {"log": ["drafted"]}}
    service.resume()
    desk.decide("reject")
    service.resume()

    assert (service.values, desk.threads()) == ({"log": ["drafted", "paid"]}, [DONE, WITHDRAWN])


def test_a_resume_has_the_runs_configurable_and_context_and_an_inbox_answer_has_the_graphs_types(desk, service):
    @dataclass
    class Tenant:
        name: str

    def pay(state, config, runtime: Runtime[Tenant]):
        request = {"action": "pay", "args": {"sum": Decimal("2.50")}}
        (answer,) = interrupt([{"action_request": request, "config": {"allow_accept": True}}])
        return {"log": [config["configurable"]["user"], runtime.context.name, answer["args"]["args"]["sum"]]}

    service.config["configurable"]["user"] = "u1"
    with pytest.raises(ValueError, match="does not keep context"):
        service.host(chain(pay)).invoke(context=Tenant("north"))
    service.host(chain(pay), resume_with=lambda _: {"context": Tenant("north")}).invoke(context=Tenant("north"))
    desk.decide("approve")
    service.resume()

    assert service.values == {"log": ["u1", "north", Decimal("2.50")]}


def test_the_clients_gate_acts_once_and_its_reports_reach_the_log(desk, service):
    ledger = {}

    def propose(state):
        return {"approval": gate.ask("Waive", action=gate.Action(name="waive", args={"account": "A"})).as_json()}

    builder = chain(propose, state=gate.Acting)
    gate.add_effect(
        builder,
        "waive",
        act=lambda attempt: ledger.setdefault(attempt.key, attempt.args),
        read_back=lambda attempt: ledger.get(attempt.key),
        compare=["account"],
        then=END,
    )
    service.host(builder.add_edge("propose", "act")).invoke({"receipts": []})
    desk.decide("approve")
    service.resume()

    assert (len(ledger), desk.reports(), desk.threads()) == (1, ["effect", "verified"], [DONE])


def test_a_stream_that_is_left_at_its_interrupt_still_sends_it_and_following_resumes_it(desk, sync_service):
    def pay(state):
        return {"log": [ask()]}

    told = []
    sync = sync_service.host(chain(pay), on_resumed=lambda *said: told.append(said))
    with sync.graph.following(every=0.1):
        for chunk in sync.graph.stream({"log": []}, sync.config):
            assert "__interrupt__" in chunk
            break
        desk.decide("approve")
        desk.until(DONE)

    async def serve():
        async def tell(*said):
            told.append(said)

        graph = AsyncReviewedGraph(sync.bare, desk.agent, on_resumed=tell)
        async with graph.following(every=0.1):
            assert [chunk async for chunk in graph.astream({"log": []}, {"configurable": {"thread_id": "u"}})]
            await asyncio.to_thread(desk.decide, "reject")
            await asyncio.to_thread(desk.until, DONE, DONE)

    asyncio.run(serve())
    assert told == [("t", {"log": [True]}), ("u", {"log": [False]})]


def test_a_payment_that_fails_in_the_run_of_a_rejection_beside_it_needs_attention(desk, service):
    def left(state):
        ask("left")

    def right(state):
        ask("right")

    def pay(state):
        raise TimeoutError

    service.host(in_parallel(left, right).add_node(pay).add_edge("left", "pay")).invoke()
    for name, kind in (("left", "approve"), ("right", "reject")):
        decide_on(desk, name, kind)
        service.resume()

    assert sorted(desk.threads()) == [DONE, UNKNOWN]


def test_an_answer_never_reruns_a_failed_step_beside_it_and_is_withdrawn_once_that_is_closed(desk, service):
    tries = []

    def left(state):
        tries.append(ask("left"))
        raise TimeoutError

    def right(state):
        ask("right")

    service.host(in_parallel(left, right)).invoke()
    failed = decide_on(desk, "left", "approve")
    service.resume()
    decide_on(desk, "right", "approve")
    service.resume()
    desk.intervene(failed, "it_acted")
    service.resume()

    assert (tries, sorted(desk.threads())) == ([True], [WITHDRAWN, DONE])


def test_new_input_keeps_the_result_of_a_step_that_has_acted_beside_one_that_waits(desk, service):
    def left(state):
        return {"log": ["booked"] if "Any news?" in state["log"] or ask("left") else []}

    def right(state):
        ask("right")

    def pay(state):
        pytest.fail("The step that new input voided went on")

    service.host(in_parallel(left, right).add_node(pay).add_edge("left", "pay")).invoke()
    decide_on(desk, "left", "approve")
    service.resume()

    assert service.invoke({"log": ["Any news?"]})["log"][:2] == ["booked", "Any news?"]
    assert sorted(desk.threads()) == [WITHDRAWN, DONE, WAITING]


def test_a_pause_that_met_an_outage_is_sent_once_merehaven_is_back(desk, sync_service, client, monkeypatch):
    def pay(state):
        ask()

    def refuse(request):
        raise httpx.ConnectError("Down")

    service = sync_service.host(chain(pay), client=client)
    with monkeypatch.context() as outage:
        outage.setattr(client.routes.transport, "patience", 0)
        outage.setattr(client.routes.transport.http, "send", refuse)
        with pytest.raises(Unreachable):
            service.invoke()
    service.resume()

    assert desk.threads() == [WAITING]
    assert service.graph.get_state(service.config).next == ("pay",)
