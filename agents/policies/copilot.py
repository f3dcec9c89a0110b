"""The copilot's first policy."""

from reviews.connections.register import FirstPolicy
from reviews.domain.checklists import Check

from .rules import deny_sanctioned, questions_rule, rule

FIRST_POLICIES = {
    "copilot": FirstPolicy(
        checklist="Facility increases",
        checks=(
            Check(id="request", text="The company, its limit and the increase match the request and the file"),
            Check(id="specialists", text="I have weighed each team’s view"),
            Check(id="claims", text="The case stands without any unverified claim"),
        ),
        reasons=("Compliance first", "Not affordable", "Another product suits", "Needs a credit memo"),
        deadline_minutes=480,
        rules=(
            deny_sanctioned("facility_increase"),
            rule("facility_increase", "signals include compliance_opposes", approvals=2),
            questions_rule("facility_increase"),
        ),
    ),
}
