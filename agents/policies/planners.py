"""The first policies of the agents that follow a plan."""

from reviews.connections.register import FirstPolicy
from reviews.domain.checklists import Check
from reviews.rules.valuation import AmountSource

from ..bank.models import CURRENCY
from .rules import questions_rule, rule

CHECKLISTS = {
    "Complaint plans": (
        Check(id="grievances", text="The plan, with any steps already done, looks into every grievance"),
        Check(id="steps", text="No step is needless"),
    ),
    "Restructuring plans": (
        Check(id="options", text="Every option that is worth weighing is in the plan"),
        Check(id="scenarios", text="The scenarios cover what could go wrong for this company"),
    ),
    "Investment plans": (
        Check(id="request", text="The plan does what the client asked, on tax too"),
        Check(id="steps", text="No step is needless"),
    ),
}

FIRST_POLICIES = {
    "complaints": FirstPolicy(
        checklist="Complaints",
        checks=(
            Check(id="grievances", text="Every grievance is dealt with, and any letter is true"),
            Check(id="records", text="The customer and the findings match the incident log", allows_na=True),
            Check(id="amount", text="The amount is the sum of the redress that is owed", allows_na=True),
        ),
        reasons=("Grievance missed", "Wrong finding", "Wrong amount", "Tone of the letter"),
        deadline_minutes=480,
        rules=(
            rule("final_response", ".amount is_above 500", approvals=2),
            rule("follow_plan", checklist="Complaint plans", reasons=("Grievance missed", "Needs a person")),
            questions_rule("final_response"),
        ),
    ),
    "restructure": FirstPolicy(
        checklist="Restructuring papers",
        checks=(
            Check(id="records", text="The breach and the exposure match the records"),
            Check(id="recommendation", text="The recommendation follows from the stress results"),
        ),
        reasons=("Wrong figure", "Option missed", "Wrong recommendation", "Wording"),
        deadline_minutes=2880,
        rules=(
            rule("restructuring_paper", ".option is Exit", approvals=2),
            rule(
                "follow_plan",
                checklist="Restructuring plans",
                reasons=("Wrong options", "Wrong scenarios", "Wrong steps", "Needs a person"),
            ),
            questions_rule("restructuring_paper"),
        ),
    ),
    "investments": FirstPolicy(
        checklist="Trades",
        checks=(
            Check(id="suitable", text="The trades suit the client’s risk profile and request"),
            Check(id="proposal", text="The proposal is true, and gives the same trades"),
        ),
        reasons=("Unsuitable", "Too much tax", "Wrong trade", "Wording"),
        deadline_minutes=1440,
        rules=(
            rule(
                "follow_investment_plan",
                checklist="Investment plans",
                reasons=("Too much tax", "Wrong steps", "Needs a person"),
            ),
            questions_rule("place_trades"),
        ),
    ),
}

AMOUNTS = {
    "investments": (
        AmountSource(action="place_trades", argument="trades.*.amount_gbp", currency=CURRENCY),
        AmountSource(action="follow_investment_plan", no_amount=True),
    ),
}
