"""The shared plan-and-execute graph, on a small agent of its own. Then what the agents on it need of the demo."""

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from agents import demo, history
from agents.bank import files, portfolios
from agents.bank.models import File
from agents.bank.seed import customer_id
from agents.bank.seed_files import open_files
from agents.investments import plans as investments
from agents.planning import agreeing
from agents.planning.graph import MAX_REPLANS, add_planning
from agents.planning.planner import Finding, Planner, Step
from agents.planning.state import Planning, starting
from agents.probes import SEEDS
from agents.restructure import plans as restructure
from reviews.accounts.demo import make_demo_accounts
from reviews.models import ProbeCase


class State(Planning, total=False):
    ran: list[str]
    misses: list[str]
    """The runs of a step, such as "a" or "aa" for its second, that do not give the expected output."""
    is_odd: bool
    ending: str


def step(name, **terms):
    def shortfall(state):
        return "Nothing came." if name * state["ran"].count(name) in state["misses"] else ""

    def run(state):
        return {"ran": [*state["ran"], name]}

    return Step(name=name, expected=f"Some {name}", run=run, shortfall=shortfall, **terms)


PLANNER = Planner(
    steps=[step("a", may_retry=True), step("b", after=["a"]), step("c", after=["b", "d"]), *map(step, "defghi")],
    required=lambda state, plan: ["a", "b", "c"],
    findings=lambda state: [Finding("It is odd.", "d")] if state["is_odd"] and "a" in state["done"] else [],
)


def agree(state):
    steps = interrupt(agreeing.described(PLANNER, state))
    return agreeing.rejected(PLANNER, state, "No.") if steps == "reject" else agreeing.agreed(state, steps)


def answered(*answers, misses=(), is_odd=False):
    """The state after these answers. Each is "approve", "reject", or an edited plan with a letter for each step."""
    builder = StateGraph(State).add_edge(START, "agree_plan")
    builder.add_node("propose", lambda state: {"ending": "proposed"})
    builder.add_node("escalate", lambda state: {"ending": state["obstacle"]})
    add_planning(builder, PLANNER, agree=agree)
    graph = builder.compile(InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    start = {"ran": [], "misses": list(misses), "is_odd": is_odd}
    state = graph.invoke(starting("abc") | start, config)
    for answer in answers:
        resume = {"approve": state["proposed"], "reject": "reject"}.get(answer, list(answer))
        state = graph.invoke(Command(resume=resume), config)
    return state


def shown(state):
    return state["__interrupt__"][0].value


def test_no_step_runs_until_the_plan_is_agreed_and_the_reviewer_sees_what_each_must_give():
    state = answered()
    assert (state["ran"], "| b | Some b |" in shown(state), "| d | 3 | Some d |" in shown(state)) == (
        [],
        True,
        True,
    )


def test_an_edited_plan_runs_in_its_own_order():
    state = answered("eabfc")
    assert (state["ran"], state["done"], state["ending"]) == (list("eabfc"), list("eabfc"), "proposed")


@pytest.mark.parametrize(
    ("edit", "fault", "mended"),
    [
        ("ab", "A plan has 3 to 8 steps, and this has 2. “c” cannot be left out.", "abc"),
        ("ebac", "“b” must come after “a”.", "eabc"),
        ("abca", "“a” can run only once.", "abc"),
        ("abzc", "“z” is not a step that the agent knows.", "abc"),
    ],
)
def test_a_plan_that_cannot_run_comes_back_mended_with_the_reason(edit, fault, mended):
    state = answered(edit)
    assert state["why_replanned"] == f"The edited plan cannot be run. {fault}"
    assert (state["ran"], state["proposed"]) == ([], list(mended))


def test_a_plan_that_no_mending_brings_within_eight_steps_goes_to_a_person():
    assert answered("abdefghic")["ending"].endswith("A plan has 3 to 8 steps, and this has 9.")
    assert answered("abefghic", is_odd=True)["ending"] == "It cannot plan again. It is odd."


def test_the_editor_counts_the_steps_that_are_done():
    field = agreeing.steps_field(PLANNER, {"done": ["a"]})
    assert (field["minItems"], field["maxItems"], "a" in field["items"]["enum"]) == (2, 7, False)


def test_a_missed_read_is_offered_again_and_nothing_after_it_runs_meanwhile():
    state = answered("approve", misses=["a"])
    assert (state["ran"], state["done"], "**Again:** a" in shown(state)) == (["a"], [], True)
    assert answered("approve", "approve", misses=["a"])["ran"] == list("aabc")
    assert answered("approve", "reject", misses=["a"])["ending"].endswith("Nothing came. Its plan was rejected. No.")


def test_new_plans_run_out():
    state = answered(*["approve"] * (MAX_REPLANS + 1), misses=["a", "aa", "aaa"])
    assert state["ending"] == "It cannot plan again. “a” did not give its expected output. Nothing came."


def test_a_miss_that_another_try_cannot_mend_goes_straight_to_a_person():
    state = answered("approve", misses=["b"])
    assert (state["ran"], state["ending"]) == (["a", "b"], "“b” did not give its expected output. Nothing came.")


@pytest.mark.parametrize(("answer", "ran"), [("approve", "adbc"), ("reject", "abc"), ("bc", "abc")])
def test_a_finding_is_put_to_the_reviewer_once(answer, ran):
    assert "**New:** d" in shown(answered("approve", is_odd=True))
    state = answered("approve", answer, is_odd=True)
    assert (state["ran"], state["ending"]) == (list(ran), "proposed")


@pytest.mark.parametrize("plans", [restructure, investments])
@given(st.data())
def test_any_edit_of_an_agents_plan_is_mended_into_one_that_runs(plans, data):
    state = {"done": [], "portfolio": None}
    steps = data.draw(st.lists(st.sampled_from(plans.PLANNER.open_steps(state)), max_size=10))
    mended = plans.PLANNER.mended(state, steps)
    assert (plans.PLANNER.faults(state, mended), set(steps) <= set(mended)) == ([], True)


def test_opening_the_files_again_adds_those_that_are_missing_and_changes_no_other(bank):
    File.objects.filter(service__in=["loan", "guarantee", "portfolio"]).delete()
    files.FINANCIALS.amend(customer_id(21), earnings=1)
    open_files({number: customer_id(number) for number in (7, 21)})
    assert (portfolios.is_client(customer_id(7)), files.GUARANTEE.stored(customer_id(21))["limit"]) == (True, 300_000)
    assert files.FINANCIALS.stored(customer_id(21))["earnings"] == 1


def test_the_demo_makes_a_probe_of_a_paper_and_of_a_proposal(bank, monkeypatch):
    monkeypatch.setattr(history, "DAYS", 1)
    monkeypatch.setattr(history, "SEEDS", [seed for seed in SEEDS if seed.agent in ("restructure", "investments")])
    monkeypatch.setattr(demo, "CASES", {})
    now = timezone.now()
    make_demo_accounts(now=now)
    demo.fill_queue(now=now, since=history.beginning(now))
    planted = {case.agent.name: case.flawed["proposal"]["action"]["args"] for case in ProbeCase.objects.all()}
    assert planted["restructure"]["exposure"] == "258500.00"
    assert planted["investments"]["proposal"].endswith("owe no more tax.")
