"""What the steps before the letter do, and how each can fall short. None has a side effect."""

from .. import duty
from ..bank import files
from ..bank.bookings import MOST_REDRESS
from ..library.citing import look_up
from ..turns import said
from ..wording import round_pounds
from .grievances import ABOUT, POLICY_QUERY, TARIFF
from .state import Award, Grievance, Merit, State

_FOR_VULNERABILITY = 50


def find_policy(state: State, kind: Grievance) -> State:
    source = look_up(POLICY_QUERY[kind])
    return State(policy=state["policy"] | {kind: source}) if source else State()


def lacks_policy(state: State, kind: Grievance) -> str:
    return "" if kind in state["policy"] else f"The library has no policy on {ABOUT[kind]}."


def judge(state: State, kind: Grievance) -> State:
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
    merit = Merit(is_upheld=bool(owed), finding=finding, incidents=owed)
    return find_policy(state, kind) | State(merits=state["merits"] | {kind: merit})


def check_vulnerability(state: State) -> State:
    support = files.SUPPORT.try_reading(state["customer_id"])
    if support is None:
        return State(support=None)
    return State(support=support, signs=duty.signs_of_vulnerability(said(state), support["need"]))


def lacks_support_record(state: State) -> str:
    return "" if state["support"] else "The record of support needs could not be read."


def work_out_redress(state: State) -> State:
    awards = []
    for kind, merit in state["merits"].items():
        for each in merit["incidents"]:
            if each["loss"]:
                awards.append(Award(reason=f"Their loss in {each['id']}", amount=each["loss"]))
            awards.append(Award(reason=f"For {ABOUT[kind]}, {each['id']}", amount=TARIFF[kind]))
    if awards and state["signs"]:
        awards.append(Award(reason="They are vulnerable", amount=_FOR_VULNERABILITY))
    return State(awards=awards)


def exceeds_limit(state: State) -> str:
    total = sum(each["amount"] for each in state["awards"])
    if total > MOST_REDRESS:
        return f"It comes to {round_pounds(total)}, and the bank may pay {round_pounds(MOST_REDRESS)}."
    return ""
