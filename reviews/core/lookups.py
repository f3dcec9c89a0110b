"""Finding an agent or a person by the name that a command or a request gave."""

from ..domain.errors import Invalid
from ..domain.values import storable
from ..domain.words import listed, shorten
from ..models import Agent, Person
from .access import get_or_none


def find_agent(name: str) -> Agent:
    name = storable(name)
    agent = get_or_none(Agent.objects.select_related("policy").filter(name=name))
    if agent is None:
        names = Agent.objects.filter(is_available=True).order_by("name").values_list("name", flat=True)[:20]
        known = f"The agents are {listed(names, 'and')}." if names else "No agent is registered yet."
        raise Invalid.at("agent", f"There is no agent “{shorten(name, 60)}”. {known}")
    return agent


def find_person(name: str, *, field: str) -> Person:
    person = Person.objects.filter(username__iexact=name).first()
    if person is None:
        raise Invalid.at(field, f"“{field}” must be an account’s name, and there is no “{shorten(name, 60)}”.")
    return person
