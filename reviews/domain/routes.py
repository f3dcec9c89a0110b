"""Where a policy sends a proposal. A review's snapshot stores both values."""

from enum import StrEnum

from .proposals import DecisionType, Frozen, RiskName
from .urgency import PriorityName, priority_named, risk_named


class Verdict(StrEnum):
    ALLOW = "allow"
    REVIEW = "review"
    DENY = "deny"


class Route(Frozen):
    """How people review something. Teams and checklists go by id."""

    team: str
    checklist: str
    deadline_minutes: int
    approvals: int = 1
    reasons: tuple[str, ...] = ()
    allowed: tuple[DecisionType, ...] = tuple(DecisionType)
    needs_requester: bool = False
    risk: RiskName | None = None
    priority: PriorityName | None = None

    def at_least(self, other: "Route") -> "Route":
        """The stricter of two routes in every term. The one with more approvals names the team and the checklist."""
        return (other if other.approvals > self.approvals else self).model_copy(
            update={
                "deadline_minutes": min(self.deadline_minutes, other.deadline_minutes),
                "allowed": tuple(kind for kind in self.allowed if kind in other.allowed),
                "needs_requester": self.needs_requester or other.needs_requester,
                "risk": min(self.risk, other.risk, key=risk_named),
                "priority": min(self.priority, other.priority, key=priority_named),
            }
        )
