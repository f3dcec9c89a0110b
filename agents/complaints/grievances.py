"""The kinds of grievance that the agent can look into: how each is named, found in a complaint, and made good."""

import re

from .state import Grievance

ABOUT: dict[Grievance, str] = {
    "fee": "the fee",
    "delay": "the delay",
    "service": "our service",
    "card": "the blocked card",
}
TARIFF: dict[Grievance, int] = {"fee": 25, "delay": 75, "service": 40, "card": 50}
POLICY_QUERY: dict[Grievance, str] = {
    "fee": "fee charged in error",
    "delay": "payment delay caused",
    "service": "poor service telephone",
    "card": "card blocked without reason",
}
_WORDS: dict[Grievance, str] = {
    "fee": r"fees?|charged?s?|overcharg\w+",
    "delay": r"delay\w*|late|held( up)?|took \w+ days|(did not|didn['’]t|never) arrive\w*",
    "service": r"rude|on hold|hung up|cut (me )?off|ignored|unhelpful|service|nobody (answered|called)",
    "card": r"card\b[^.]{0,40}\b(blocked|frozen|stopped)|(blocked|froze|stopped) my (\w+ )?card",
}


def named_in(complaint: str) -> list[Grievance]:
    return [kind for kind, words in _WORDS.items() if re.search(rf"\b({words})\b", complaint, re.I)]
