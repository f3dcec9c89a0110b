"""The policy that each sandbox agent starts with. Admins change it from there."""

from . import copilot, fraud, lending_and_payments, planners

FIRST_POLICIES = (
    lending_and_payments.FIRST_POLICIES | planners.FIRST_POLICIES | copilot.FIRST_POLICIES | fraud.FIRST_POLICIES
)

CHECKLISTS = lending_and_payments.CHECKLISTS | planners.CHECKLISTS | fraud.CHECKLISTS
"""Those that rules name. A rule gives its checklist's name, which becomes an id when the agent is registered."""

AMOUNTS = lending_and_payments.AMOUNTS | planners.AMOUNTS | fraud.AMOUNTS
"""Which argument is money, for an agent that does not use the gate to say so."""
