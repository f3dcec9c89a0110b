"""The first policies of the agents that follow a plan."""

from reviews.connections.register import FirstPolicy
from reviews.domain.checklists import Check
from reviews.rules.valuation import AmountSource

from .rules import questions_rule, rule

CHECKLISTS = {
    "Complaint plans": (
        Check(id="grievances", text="The plan, with any steps already done, looks into every grievance"),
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
    "restructure": FirstPolicy(),
    "investments": FirstPolicy(),
}

AMOUNTS: dict[str, tuple[AmountSource, ...]] = {}
