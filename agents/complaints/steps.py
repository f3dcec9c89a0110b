"""Carrying out the plan, one step each time that `execute` runs. No step has a side effect."""

from collections.abc import Callable

from .. import duty
from ..bank import files
from ..library.citing import look_up
from ..turns import said
from . import letters, plans
from .state import Award, Grievance, Merit, State

_TARIFF: dict[Grievance, tuple[str, int]] = {
    "fee": ("fee charged in error", 25),
    "delay": ("payment delay caused", 75),
    "service": ("poor service telephone", 40),
    "card": ("card blocked without reason", 50),
}
_FOR_VULNERABILITY = 50


def execute(state: State) -> State:
    step, *rest = state["todo"]
    if step in plans.POLICY:
        found = _find_policy(state, plans.POLICY[step])
    else:
        found = _judge(state, plans.MERIT[step]) if step in plans.MERIT else _OTHERS[step](state)
    return found | State(todo=rest, done=[*state["done"], step])


def _find_policy(state: State, kind: Grievance) -> State:
    if source := look_up(_TARIFF[kind][0]):
        return State(policy=state["policy"] | {kind: source})
    return State(obstacle=f"The library has no policy on {plans.ABOUT[kind]}")


def _judge(state: State, kind: Grievance) -> State:
    log = state["incidents"]
    assert log is not None
    logged = [each for each in log["logged"] if each["kind"] == kind]
    ours = [each for each in logged if each["is_our_fault"]]
    owed = [each for each in ours if each["id"] not in log["settled"]]
    if owed:
        finding = " ".join(each["what"] for each in owed)
    elif ours:
        finding = "We have already put this right."
    elif logged:
        finding = f"{logged[0]['what']} That was within our rules."
    else:
        finding = "Our records show nothing that went wrong."
    planned = {plans.MERIT.get(step) for step in (*state["done"], *state["todo"])}
    caused = [other for other in plans.ABOUT if other not in planned and any(each["led_to"] == other for each in owed)]
    merit = Merit(is_upheld=bool(owed), finding=finding, incidents=owed)
    return State(merits=state["merits"] | {kind: merit}, discovered=caused)


def _check_vulnerability(state: State) -> State:
    if support := files.SUPPORT.try_reading(state["customer_id"]):
        return State(signs=duty.signs_of_vulnerability(said(state), support["need"]))
    return State(obstacle="The record of support needs could not be read")


def _work_out_redress(state: State) -> State:
    awards = []
    for kind, merit in state["merits"].items():
        for each in merit["incidents"]:
            if each["loss"]:
                awards.append(Award(reason=f"Their loss in {each['id']}", amount=each["loss"]))
            awards.append(Award(reason=f"For {plans.ABOUT[kind]}, {each['id']}", amount=_TARIFF[kind][1]))
    if awards and state["signs"]:
        awards.append(Award(reason="They are vulnerable", amount=_FOR_VULNERABILITY))
    return State(awards=awards)


_OTHERS: dict[str, Callable[[State], State]] = {
    plans.VULNERABILITY: _check_vulnerability,
    plans.REDRESS: _work_out_redress,
    plans.LETTER: letters.write,
    plans.FORMAT: letters.check_format,
}
