"""The names of an agent's versions."""

FIRST_VERSION = "1"
"""The version of a project that names none, and of an Agent Server's graph as it was connected."""

LONGEST_NAME = 40


def graph_key(agent_name: str, version: str) -> str:
    """What workers call one version of a hosted agent."""
    return agent_name if version == FIRST_VERSION else f"{agent_name}@{version}"


def why_not_a_name(name: str) -> str:
    """Why a version cannot have this name, or ""."""
    if name and len(name) <= LONGEST_NAME and name.isprintable():
        return ""
    return f"A version’s name must be 1 to {LONGEST_NAME} printable characters."
