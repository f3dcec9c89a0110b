"""How the pinned LangGraph behaves, wherever delivery relies on it. Read these first when upgrading."""

import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.pregel import _retry, _runner
from langgraph.types import Command, _interrupt_id, interrupt

from tests.graphs import outside
from tests.graphs.callers import Wordy

THREAD = {"configurable": {"thread_id": "1"}}


def paused(graph):
    graph = graph.copy(update={"checkpointer": InMemorySaver()})
    graph.invoke({"log": []}, THREAD)
    return graph


def waiting_id(graph):
    return graph.get_state(THREAD).interrupts[0].id


def test_a_repeated_bare_resume_answers_the_next_question():
    graph = paused(outside.sequential)
    graph.invoke(Command(resume="a"), THREAD)
    assert graph.invoke(Command(resume="a"), THREAD)["log"] == ["a", "a"]


def test_a_nodes_second_question_has_a_new_id_at_the_same_checkpoint():
    graph = paused(outside.same_node)
    before = graph.get_state(THREAD)
    graph.invoke(Command(resume={waiting_id(graph): "a"}), THREAD)
    assert graph.get_state(THREAD).config == before.config
    assert waiting_id(graph) != before.interrupts[0].id


def test_an_unknown_id_is_ignored_in_silence():
    assert "__interrupt__" in paused(outside.question).invoke(Command(resume={"0" * 32: "a"}), THREAD)


def test_an_id_does_not_bind_its_payload():
    amounts = [9999, 10]
    graph = paused(outside.chain(("pay", lambda _: {"log": [amount := amounts.pop(), interrupt(amount)]})))
    assert graph.invoke(Command(resume={waiting_id(graph): "yes"}), THREAD)["log"] == [9999, "yes"]


def test_an_answer_that_made_its_node_raise_is_stuck():
    graph = paused(outside.chain(("count", lambda _: {"log": [int(interrupt("How many?"))]})))
    for answer in ("two", "2"):
        with pytest.raises(ValueError, match="'two'"):
            graph.invoke(Command(resume={waiting_id(graph): answer}), THREAD)


def test_a_breakpoint_has_no_interrupt_and_any_resume_passes_it():
    graph = paused(outside.stop_before)
    state = graph.get_state(THREAD)
    assert (state.next, state.interrupts) == (("send",), ())
    assert graph.invoke(Command(resume="reject"), THREAD)["log"][-1].startswith("sent")


def test_a_thread_whose_node_was_renamed_looks_finished():
    saver = paused(outside.question).checkpointer
    state = outside.sequential.copy(update={"checkpointer": saver}).get_state(THREAD)
    assert (state.next, state.interrupts) == ((), ())


def test_every_task_starts_through_the_two_names_that_the_guard_replaces(monkeypatch):
    started = []

    def run(task, *args, **kwargs):
        started.append(task.name)
        return _retry.run_with_retry(task, *args, **kwargs)

    async def arun(task, *args, **kwargs):
        started.append(task.name)
        return await _retry.arun_with_retry(task, *args, **kwargs)

    monkeypatch.setattr(_runner, "run_with_retry", run)
    monkeypatch.setattr(_runner, "arun_with_retry", arun)

    @task
    def inner():
        return "done"

    graph = outside.chain(("outer", lambda _: {"log": [inner().result()]}))
    graph.invoke({"log": []})
    asyncio.run(graph.ainvoke({"log": []}))
    assert [name for name in started if name != "__start__"] == ["outer", "inner", "outer", "inner"]


def test_an_interrupts_id_is_made_from_its_tasks_namespace_and_the_answers_that_it_has():
    made = []

    def ask_twice(state, config):
        made[:] = [_interrupt_id(config["configurable"]["checkpoint_ns"], answers) for answers in (0, 1)]
        return {"log": [interrupt("First?"), interrupt("Second?")]}

    graph = paused(outside.chain(("ask", ask_twice)))
    first = waiting_id(graph)
    graph.invoke(Command(resume={first: "a"}), THREAD)
    assert [first, waiting_id(graph)] == made


def test_every_call_of_a_chat_model_but_a_stream_goes_through_its_cache_method():
    passed = []

    class Watched(Wordy):
        def _generate_with_cache(self, *args, **kwargs):
            passed.append("sync")
            return super()._generate_with_cache(*args, **kwargs)

        async def _agenerate_with_cache(self, *args, **kwargs):
            passed.append("async")
            return await super()._agenerate_with_cache(*args, **kwargs)

    model = Watched(said=[], cache=False)
    model.invoke("a")
    model.batch(["b"])
    list(model.stream("c"))
    asyncio.run(model.ainvoke("d"))
    assert passed == ["sync", "sync", "async"]
