"""The contents of `merehaven.json`, and what is wrong with them."""

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError, field_validator

from ..domain.agent_settings import AgentSettings
from ..domain.displays import ActionDisplay, ArgumentDisplay, Kind
from ..domain.errors import Invalid
from ..domain.mappings import PLACEHOLDERS, AnswerMapping
from ..domain.proposals import DecisionType, Frozen
from ..domain.values import Json, require_exact
from ..domain.versions import FIRST_VERSION, LONGEST_NAME, why_not_a_name
from ..domain.words import shorten

FILE_NAME = "merehaven.json"


class ProjectFile(Frozen):
    model_config = ConfigDict(extra="forbid")

    python: str = ""
    version: str = FIRST_VERSION
    agents: dict[str, AgentSettings] = Field(default_factory=dict)

    @field_validator("version", mode="before")
    @classmethod
    def _is_a_name(cls, given: object) -> str:
        name = str(given).strip() if type(given) in (str, int) else ""  # As a number, 1.10 would be read as 1.1.
        if why_not_a_name(name):
            raise ValueError(f'it must be text of 1 to {LONGEST_NAME} printable characters in quotes, such as "2.1"')
        return name


_KEYS_AT_DEPTH: dict[int, Collection[str]] = {
    1: ProjectFile.model_fields,
    3: AgentSettings.model_fields,
    5: AnswerMapping.model_fields,
    7: list(DecisionType),
}
_KEYS_OF_ACTIONS: dict[int, Collection[str]] = {5: ActionDisplay.model_fields, 7: ArgumentDisplay.model_fields}
_KINDS = {"tuple_type": "a list", "dict_type": "an object", "model_type": "an object", "string_type": "text"}


def check_project_file(document: Json, *, path: Path, graphs: Collection[str]) -> ProjectFile:
    """Validate the file against the `graphs` of `langgraph.json`. Raises Invalid, naming the first fault."""
    try:
        require_exact(document, field=path.name)
        project = ProjectFile.model_validate(document)
    except ValidationError as error:
        raise Invalid(f"{path}: {_first_fault(error)}") from None
    for name, settings in project.agents.items():
        for word in (word for mapping in settings.answer_mappings for word in mapping.placeholder_like):
            raise Invalid(f"{path}: “{shorten(word, 60)}” is no placeholder. {_nearest(word, PLACEHOLDERS)}")
        if name not in graphs:
            raise Invalid(f"{path}: langgraph.json has no graph “{shorten(name, 60)}”. {_nearest(name, graphs)}")
    return project


def _first_fault(error: ValidationError) -> str:
    """Describe the first fault. An unknown key comes first, since a misspelt key also leaves one missing."""
    faults = error.errors()
    fault = next((each for each in faults if each["type"] in ("extra_forbidden", "enum")), faults[0])
    steps = [str(step) for step in fault["loc"]]
    is_of_an_action = steps[2:3] == ["actions"]
    if fault["type"] == "enum" and is_of_an_action:
        given = shorten(str(fault["input"]), 60)
        return f"{'.'.join(steps)} cannot be “{given}”. {_nearest(given, list(Kind))}"
    if fault["type"] in ("extra_forbidden", "enum"):
        known = (_KEYS_OF_ACTIONS if is_of_an_action else _KEYS_AT_DEPTH)[len(steps)]
        key = steps[-2] if fault["type"] == "enum" else steps[-1]
        if key in ProjectFile.model_fields and len(steps) > 1 and fault["type"] != "enum":
            return f"“{key}” belongs at the top of the file, and not in {'.'.join(steps[:-1])}."
        within = ".".join(steps[: -2 if fault["type"] == "enum" else -1]) or "the file"
        return f"{within} has an unknown key, “{shorten(key, 60)}”. {_nearest(key, known)}"
    place = shorten(".".join(steps), 120) or "the file"
    if fault["type"] == "missing":
        return f"{place} is missing."
    if fault["type"] in _KINDS:
        return f"{place} must be {_KINDS[fault['type']]}."
    return f"{place} is wrong: {fault['msg'].removeprefix('Value error, ')}."


def _nearest(name: str, known: Collection[str]) -> str:
    (nearest,) = get_close_matches(name.lower(), known, n=1, cutoff=0)
    return f"The nearest is “{nearest}”."
