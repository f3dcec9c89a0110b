"""Drafting the memo, and the critic that checks it. A model writes only its assessment."""

import re
from decimal import Decimal

from .. import chat, lending
from ..library.citing import Source, look_up, unsupported
from ..wording import round_pounds
from .analysis import CEILING
from .state import State

_ASSESS = chat.Prompt(
    "credit_memo.assess",
    chat.Paragraph,
    "Write the assessment paragraph of a bank's credit memo. Give the earnings and our security, and name any breach. "
    "Use only the figures given, and deal with the critic's objections and the reviewer's feedback.",
)
_NO_BREACH = re.compile(r"\b(no|not|without)( \w+){0,2} breach")
_STRESS = re.compile(r"\b(stress\w*|downside|sensitivit\w+|what if|downturn|recession)\b", re.I)


def _stressed(state: State) -> str:
    accounts = state["financials"]
    assert accounts is not None
    return lending.ratios(accounts | {"earnings": accounts["earnings"] * 4 // 5}, Decimal(state["amount"]))[0]["value"]


def _records(state: State) -> dict[str, object]:
    return {
        "name": state["name"],
        "amount": state["amount"],
        "financials": state["financials"],
        "security": state["security"],
        "ratios": state["ratios"],
        "stressed_debt_to_earnings": _stressed(state),
        "estimates": {"pd_percent": state["pd"], "lgd_percent": state["lgd"], "ead": state["ead"]},
        **state["assessment"],
    }


def _assessment(state: State) -> str:
    accounts = state["financials"]
    security = state["security"]
    breaches = state["assessment"]["breaches"]
    assert accounts is not None
    assert security is not None
    standing = f"It is outside policy on {' and '.join(breaches)}." if breaches else "It meets every ratio."
    return (
        f"The company earned {round_pounds(accounts['earnings'])} on revenue of {round_pounds(accounts['revenue'])}. "
        f"{standing} Our security is its {security['description'].lower()}, "
        f"valued at {round_pounds(security['value'])}."
    )


def _further_points(state: State) -> tuple[list[str], list[Source]]:
    """What the records and the library can say to each piece of feedback."""
    points = []
    sources = list(state["policy"])
    for feedback in state["feedback"]:
        is_stress = bool(_STRESS.search(feedback))
        if not (found := look_up("stress case" if is_stress else feedback)):
            points.append("Neither the file nor the policy answers a point of the reviewer’s. It needs an analyst.")
            continue
        if found not in sources:
            sources.append(found)
        result = f" Debt to earnings would then be {_stressed(state)}." if is_stress else ""
        points.append(f"{found['text']} [{sources.index(found) + 1}]{result}")
    return list(dict.fromkeys(points)), sources


def draft(state: State) -> State:
    accounts = state["financials"]
    found = state["assessment"]
    amount = round_pounds(state["amount"])
    assert accounts is not None
    facts = _records(state) | {"objections": state["objections"], "feedback": state["feedback"]}
    written, consulted = _ASSESS.consult(state["consulted"], facts, rules=chat.Paragraph(text=_assessment(state)))
    rows = [
        f"| {each['name']} | {each['value']} | {each['limit']} [{number}] "
        f"| {'Met' if each['is_met'] else '**Not met**'} |"
        for number, each in enumerate(state["ratios"], 1)
    ]
    points, sources = _further_points(state)
    conditions = (
        f" Test {' and '.join(found['breaches'])} every quarter." if "conditions" in found["recommendation"] else ""
    )
    committee = " This rating goes to the credit committee [6]." if found["rating"] in "DE" else ""
    sections = {
        "Request": f"{accounts['company']} asks for {amount}. Our total exposure would be "
        f"{round_pounds(found['exposure'])}, against a ceiling of {round_pounds(CEILING)} [4].",
        "Ratios": "\n".join(["| Ratio | With this facility | Policy | Result |", "|---|---|---|---|", *rows]),
        "Risk": f"A probability of default of {state['pd']}% gives a rating of **{found['rating']}** [5]. The loss "
        f"given default is {state['lgd']}% of {round_pounds(state['ead'] or 0)}, so the expected loss is "
        f"{round_pounds(found['expected_loss'])} a year.",
        "Assessment": " ".join(written.text.split()).lstrip("# "),
        "Further points": "\n".join(f"- {point}" for point in points),
        "Recommendation": f"**{found['recommendation']}.**{conditions}{committee}",
    }
    memo = "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)
    return State(memo=memo, sources=sources, consulted=consulted, drafts=state["drafts"] + 1)


def criticise(state: State) -> State:
    """List the objections to a memo. It reads the finished text, so it also checks what the template wrote."""
    text = state["memo"].partition("## Assessment")[2].partition("\n## ")[0].strip().lower()
    breaches = state["assessment"]["breaches"]
    accounts = state["financials"]
    assert accounts is not None
    faults = {f"does not mention {each}, which is outside policy": each not in text for each in breaches} | {
        "speaks of a breach, and there is none": not breaches and "breach" in _NO_BREACH.sub("", text),
        "does not give the company’s earnings": str(accounts["earnings"]) not in text.replace(",", ""),
        "does not mention our security": "security" not in text,
        "stops in the middle of a sentence": not text.endswith("."),
    }
    objections = unsupported(state["memo"], state["sources"], records=_records(state))
    return State(objections=[*objections, *(f"The assessment {fault}." for fault, is_so in faults.items() if is_so)])
