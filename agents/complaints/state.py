"""What a complaint's thread keeps."""

from typing import Literal, TypedDict

from ..bank.files import Incident, Incidents
from ..duty import Checked
from ..library.citing import Source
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


class State(Conversation, total=False):
    grievances: list[Grievance]
    named: list[Grievance]
    """Those that the rules find in the complaint, whatever a model says."""
    incidents: Incidents | None
    obstacle: str
    """Why a person must take the complaint over."""
    todo: list[str]
    done: list[str]
    proposed: list[str]
    why_replanned: str
    replans: int
    discovered: list[Grievance]
    """Found in the records, and not yet put to a reviewer."""
    policy: dict[Grievance, Source]
    merits: dict[Grievance, Merit]
    signs: list[str]
    awards: list[Award]
    letter: str
    checked: Checked
    format_faults: list[str]
