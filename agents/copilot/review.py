"""The nodes that ask. `raise_increase` runs inside the credit team's subgraph."""

from decimal import Decimal
from itertools import groupby

from reviews import gate

from .. import asking, phrasing
from ..bank.models import CURRENCY
from ..library import citing
from ..wording import day, round_pounds
from . import reading
from .state import Brief, Finding, Opinion, State, findings_of

ASKER = asking.Asker(graph="copilot/2", tools="files/1, screening/1, bookings/1")
_TONES = {"Supports": "ok", "Opposes": "bad", "Cannot say": "bad"}


def _evidence(state: Brief) -> list[gate.Evidence]:
    pieces = [asking.request(state, "The relationship manager’s request")]
    opinions = [*state.get("path", []), *state["opinions"].values()]
    sources = list({each["source"]["citation"]: each["source"] for each in opinions if each["source"]}.values())
    if state["opinions"]:
        pieces.append(_views(state, sources))
    if state.get("path"):
        pieces.append(_path(state))
    if state["claims"]:
        rows = [{"noted": day(each["noted_at"]), "claim": each["said"]} for each in state["claims"]]
        pieces.append(gate.Evidence(title="What has been claimed", source="The copilot’s memory", data=rows))
    return [*pieces, *citing.as_evidence(sources)]


def _views(state: Brief, sources: list[citing.Source]) -> gate.Evidence:
    """Each team's view, and under it what each of its specialists found."""
    lines = []
    flags = []
    for team, opinion in state["opinions"].items():
        view = f"{team.capitalize()} {opinion['stance'].lower()}"
        flags.append(gate.Flag(text=view, tone=_TONES.get(opinion["stance"], "warn")))
        findings = [f"- {_heading(each)} {_reason(each, sources)}" for each in findings_of(state, team)]
        lines += [f"### {view}", *(findings or [_reason(opinion, sources)]), ""]
    title = "The teams disagree" if _disagree(state) else "The teams’ views"
    return gate.Evidence(title=title, kind="analysis", markdown="\n".join(lines), flags=tuple(flags))


def _path(state: Brief) -> gate.Evidence:
    steps = []
    for number, (team, findings) in enumerate(groupby(state["path"], key=lambda each: each["team"]), 1):
        specialists = " → ".join(_label(each["specialist"]) for each in findings)
        steps.append(f"{number}. **{team.capitalize()} team:** {specialists}")
    return gate.Evidence(title="The path through the teams", kind="analysis", markdown="\n".join(steps))


def _heading(finding: Finding) -> str:
    """A specialist's name. One with a concern stands out."""
    name = _label(finding["specialist"])
    if finding["stance"] in ("Supports", "Notes"):
        return f"{name}:"
    return f"**{name} ({finding['stance'].lower()}):**"


def _label(specialist: str) -> str:
    return specialist.replace("_", " ").capitalize()


def _reason(opinion: Opinion, sources: list[citing.Source]) -> str:
    if not opinion["source"]:
        return opinion["reason"]
    citations = [each["citation"] for each in sources]
    return f"{opinion['reason']} [{citations.index(opinion['source']['citation']) + 1}]"


def _disagree(state: Brief) -> bool:
    return len({each["stance"] for each in state["opinions"].values()}) > 1


def raise_increase(state: Brief) -> Brief:
    accounts = state["financials"]
    held = state["exposures"]
    increase = Decimal(state["increase"])
    assert accounts is not None
    assert held is not None
    noticed = {
        "sanctions_match": state["sanctions"],
        "unread_words": reading.has_unread_words(state["message"]),
        "specialists_disagree": _disagree(state),
        **{f"{name}_opposes": each["stance"] == "Opposes" for name, each in state["opinions"].items()},
    }
    signals = [name for name, is_so in noticed.items() if is_so]
    args = {
        "customer": state["customer_id"],
        "company": accounts["company"],
        "present_limit": round_pounds(held["overdraft_limit"]),
        "amount": state["increase"],
    }
    figures = {key: round_pounds(str(value)) for key, value in held.items()}
    figures |= {"earnings": round_pounds(accounts["earnings"]), "all_debt": round_pounds(accounts["debt"])}
    file = asking.record(
        state, accounts["company"], "Lending", figures, asking.sanctions_flag(state["sanctions"] or "")
    )
    limit = round_pounds(held["overdraft_limit"] + increase)
    why = ", ".join(f"{name} {each['stance'].lower()}" for name, each in state["opinions"].items()).capitalize()
    answer = ASKER.ask(
        state,
        f"Increase the overdraft of {accounts['company']}",
        action=gate.Action(name="facility_increase", args=args),
        editable={
            "amount": gate.amount_field(CURRENCY, maximum=increase) | gate.matching(r"\.00$", "must be whole pounds")
        },
        amount=gate.Money(value=increase, currency=CURRENCY, argument="amount"),
        risk="high" if any(name.endswith("opposes") for name in signals) else "medium" if signals else "low",
        signals=signals,
        why=f"{why}. {phrasing.UNREAD}" if "unread_words" in signals else why,
        evidence=[*_evidence(state), file],
        then=["book", "read_back", "report"],
        consequences={
            "approve": f"If the file is unchanged, the limit becomes {limit}.",
            "edit": "The limit rises by your amount, in whole pounds, unless the file has changed.",
            "reject": "The limit stays as it is. The relationship manager receives your message.",
        },
    )
    return Brief(approval=answer.as_json())


def escalate(state: State) -> State:
    silent = [name for name, each in state["opinions"].items() if each["stance"] == "Cannot say"]
    why = state["obstacle"] or (f"The {silent[0]} team cannot say" if silent else "The model could not be relied on")
    return State(reply=ASKER.hand_over(state, "Advise a relationship manager", why=why, evidence=_evidence(state)))
