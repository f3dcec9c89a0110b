"""What an identity provider's groups grant: one role, and any number of teams."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..domain.errors import NotAllowed
from ..domain.roles import DECIDERS, STAFF, Role
from ..domain.values import Json, JsonObject, parse_json
from ..domain.words import listed, shorten


@dataclass(frozen=True)
class Grant:
    role: Role | None
    teams: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Someone as the provider describes them. Only `subject` is certain never to pass to another person."""

    subject: str
    name: str
    email: str
    groups: frozenset[str]


def read_grants(text: str) -> dict[str, Grant]:
    """Parse `{"GROUP": {"role": ROLE, "teams": [TEAM]}}`. Raises ValueError with the cause."""
    given = parse_json(text)
    if not isinstance(given, dict):
        raise ValueError("it is not a JSON object")
    grants = {group: _grant(shorten(group, 60), entry) for group, entry in given.items()}
    if not any(grant.role for grant in grants.values()):
        raise ValueError("no group has a role")
    return grants


def _grant(group: str, entry: Json) -> Grant:
    if not isinstance(entry, dict) or not entry or entry.keys() - {"role", "teams"}:
        raise ValueError(f"“{group}” must have “role”, “teams” or both, and nothing else")
    role = entry.get("role")
    teams = entry.get("teams", [])
    if role not in [None, *STAFF]:
        raise ValueError(f"the role of “{group}” is not {listed(sorted(STAFF))}")
    if not isinstance(teams, list) or not all(isinstance(team, str) and 0 < len(team.strip()) <= 80 for team in teams):
        raise ValueError(f"the teams of “{group}” are not a list of names")
    return Grant(Role(role) if role else None, frozenset(teams))


def groups_in(claims: JsonObject, name: str) -> frozenset[str]:
    """Read the groups from the provider's claim of this name.

    A claim that is missing says nothing about the person, so it is refused and never taken for "no groups".
    """
    groups = _claim(claims, name)
    if groups is None:
        raise NotAllowed(
            f"The identity provider did not say which groups you are in, so you cannot sign in. "
            f"{_why_missing(claims, name)} Your role and teams here have not been changed."
        )
    if name == "email" and claims.get("email_verified") not in (True, "true"):
        raise NotAllowed("The identity provider has not verified your email address, so you cannot sign in.")
    return frozenset(map(str, groups if isinstance(groups, list) else [groups]))


def _claim(claims: Json, name: str) -> Json:
    """Find a claim by its name, which may have dots of its own, or else by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    for step in name.split("."):
        claims = claims.get(step) if isinstance(claims, dict) else None
    return claims


def _why_missing(claims: JsonObject, name: str) -> str:
    elsewhere = claims.get("_claim_names")
    if claims.get("hasgroups") or (isinstance(elsewhere, dict) and name in elsewhere):
        return (
            "You are in too many for it to send, which for Microsoft Entra is over 200. "
            "An operator can have it send only this application’s groups, or its roles."
        )
    if claims.get("iss") in ("https://accounts.google.com", "accounts.google.com"):
        return "Google sends none. An operator can set MEREHAVEN_OIDC_GROUPS_CLAIM to email, and map each address."
    return f"You may be in none, or an operator must have it send the claim “{name}”."


def granted(groups: Collection[str], grants: Mapping[str, Grant]) -> tuple[Role, list[str]]:
    """The role and teams that these groups grant. Manager includes reviewer; any other two roles are refused."""
    held = [grants[group] for group in groups if group in grants]
    roles = {grant.role for grant in held if grant.role}
    if not roles:
        raise NotAllowed("None of your groups has a role in Merehaven. Ask for one that does.")
    if len(roles) > 1 and roles != DECIDERS:
        raise NotAllowed(
            f"Your groups give you the roles {listed(sorted(roles), 'and')}, and one person may hold only one. "
            "Ask to be taken out of the others."
        )
    role = Role.MANAGER if Role.MANAGER in roles else roles.pop()
    return role, sorted({team for grant in held for team in grant.teams})
