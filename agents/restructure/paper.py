"""Writing the paper. Every figure in it comes from the steps before."""

from ..planning.tables import table
from ..wording import round_pounds
from . import sums
from .state import State, Stressed, Terms
from .steps import records


def verdict(option: str) -> str:
    """The words that an edited paper must keep, since the option is booked beside it."""
    return f"We recommend: {option}"


def scenario_table(names: list[str]) -> str:
    scenarios = {name: sums.SCENARIOS[name] for name in names}
    rows = [
        (name, f"{each.earnings_fall}%", f"{each.assets_fall}%", f"{each.rates_rise} points")
        for name, each in scenarios.items()
    ]
    return table(("Scenario", "Earnings fall", "Assets fall", "Rates rise"), rows)


def write(state: State) -> State:
    position, _ = records(state)
    breach = (
        f"{state['company']} has debt of {state['debt_to_earnings']} times its earnings, and its covenant allows "
        f"{position['loan']['most_debt_to_earnings']}. It owes us {round_pounds(sums.exposure(position))}. [1]"
    )
    parts = [
        "## Recommendation",
        f"**{verdict(state['recommended'])}.** {_reason(state)} [3]",
        "## The breach",
        breach,
        "## The options",
        "These are the policy’s terms for this loan. [2]",
        table(("Option", "Years", "Rate", "Covenant", "Pledged"), map(_terms_row, state["terms"])),
        "## The stress",
        "Cover is earnings over a year’s payments. The loss is what we would lose if the company failed. "
        f"{_guarantee(state)} [4]",
        *(part for scenario in state["scenarios"] for part in _scenario_section(state, scenario)),
    ]
    return State(paper="\n\n".join(parts))


def _reason(state: State) -> str:
    option = state["recommended"]
    loss = round_pounds(sums.worst_loss(option, state["stressed"]))
    if option == sums.EXIT:
        return f"No other option holds in the base scenario. We could lose up to {loss}."
    held = len(sums.held_in(option, state["stressed"]))
    return (
        f"It holds in {held} of {len(state['scenarios'])} scenarios. If the company failed, we could lose up to {loss}."
    )


def _guarantee(state: State) -> str:
    position, _ = records(state)
    if not position["loan"]["guarantor"]:
        return "There is no guarantee."
    if state["guarantee"] is None:
        return "There is a guarantee, but it was not valued and counts for nothing here."
    return f"It allows for {round_pounds(sums.guaranteed(state['guarantee']))} from a guarantee."


def _terms_row(terms: Terms) -> list[str]:
    pledged = round_pounds(terms["pledged"])
    if not terms["years"]:
        return [terms["option"], "Repay now", "n/a", "n/a", pledged]
    return [terms["option"], str(terms["years"]), f"{terms['rate_percent']}%", terms["covenant"], pledged]


def _scenario_section(state: State, scenario: str) -> list[str]:
    rows = [_stress_row(each) for each in state["stressed"] if each["scenario"] == scenario]
    return [f"### {scenario}", table(("Option", "Cover", "Debt to earnings", "Holds", "Loss"), rows)]


def _stress_row(result: Stressed) -> list[str]:
    loss = round_pounds(result["loss"])
    if not result["cover"]:
        return [result["option"], "n/a", "n/a", "n/a", loss]
    return [result["option"], result["cover"], result["debt_to_earnings"], "Yes" if result["holds"] else "No", loss]


def omissions(state: State) -> str:
    needed = [verdict(state["recommended"]), *state["options"], *state["scenarios"]]
    return " ".join(f"It leaves out “{words}”." for words in needed if words not in state["paper"])
