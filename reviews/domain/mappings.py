"""Answer mappings: an admin's description of one agent's free-form payloads and the answers it expects."""

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from .proposals import DecisionType, Frozen
from .values import Json

MISSING = object()


class AnswerMapping(Frozen):
    """Paths are dotted keys into the payload, such as `order.id`; `$` is the whole payload."""

    model_config = ConfigDict(extra="forbid")

    when: str = ""
    """The mapping applies only to payloads that have this path."""
    title: str = ""
    action: str = ""
    """A path to the action's name. If the payload has no such path, this is the name itself."""
    args: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    answers: dict[DecisionType, Json] = Field(min_length=1)
    """What each decision sends. The texts `$message`, `$args` and `$args.NAME` stand for those values."""

    @model_validator(mode="after")
    def _answers_differ(self) -> Self:
        reject = self.answers.get(DecisionType.REJECT, MISSING)
        if reject is not MISSING and repr(reject) == repr(self.answers.get(DecisionType.APPROVE, MISSING)):
            raise ValueError("approve and reject would send the same answer")
        if DecisionType.EDIT in self.answers and not (self.args and "$args" in repr(self.answers[DecisionType.EDIT])):
            raise ValueError("an edit needs arguments, and an answer that passes them on with $args")
        if DecisionType.RESPOND in self.answers and "$message" not in repr(self.answers[DecisionType.RESPOND]):
            raise ValueError("a response needs an answer that passes it on with $message")
        return self

    def fits(self, payload: Json) -> bool:
        """A payload that lacks a mapped field is a different question, and its answer is never guessed."""
        paths = [path for path in (self.when, self.title, *self.args, *self.evidence) if path]
        return all(pick(payload, path) is not MISSING for path in paths)


def pick(payload: Json, path: str) -> Json:
    for step in [] if path == "$" else path.split("."):
        if isinstance(payload, list) and step.isdecimal() and int(step) < len(payload):
            payload = payload[int(step)]
        elif isinstance(payload, dict) and step in payload:
            payload = payload[step]
        else:
            return MISSING
    return payload


def fill(template: Json, *, message: Json, args: dict[str, object]) -> object:
    """The template with its placeholders replaced. What a person wrote is never itself expanded."""
    if isinstance(template, dict):
        return {key: fill(item, message=message, args=args) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, message=message, args=args) for item in template]
    if not isinstance(template, str):
        return template
    whole = {"$message": message, "$args": args} | {f"$args.{key}": item for key, item in args.items()}
    return whole[template] if template in whole else template.replace("$message", str(message))
