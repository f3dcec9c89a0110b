"""What a complaint's thread keeps."""

from typing import Literal, TypedDict

from ..bank.files import Incident, Incidents, Support
from ..duty import Checked
from ..library.citing import Source
from ..planning.state import Planning
from ..turns import Conversation

Grievance = Literal["fee", "delay", "service", "card"]


class Merit(TypedDict):
    is_upheld: bool
    finding: str
    incidents: list[Incident]
    """Those that were our fault, and are not yet settled."""


class Award(TypedDict):
    reason: str
    amount: int


class State(Conversation, Planning, total=False):
    grievances: list[Grievance]
    named: list[Grievance]
    """Those that the rules find in the complaint, whatever a model says."""
    incidents: Incidents | None
    policy: dict[Grievance, Source]
    merits: dict[Grievance, Merit]
    support: Support | None
    signs: list[str]
    awards: list[Award]
    letter: str
    checked: Checked
    format_faults: list[str]
