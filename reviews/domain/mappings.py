"""Answer mappings: an admin's description of one agent's free-form payloads and the answers it expects."""

import re
from collections.abc import Mapping
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from .proposals import DecisionType, Frozen
from .values import Json, same, strings_in
from .words import listed, shorten

MISSING = object()
PLACEHOLDERS = ("$args", "$message", "$reviewer", "$time")
_IN_TEXT = re.compile(r"\$message|\$(?:reviewer|time)\b")


class AnswerMapping(Frozen):
    """How to read a payload and answer it. Paths are dotted keys, such as `order.id`; `$` is the whole payload."""

    model_config = ConfigDict(extra="forbid")

    when: str = ""
    """The mapping applies only to payloads that have this path."""
    breakpoint: str = ""
    """In place of a payload: a node at which the graph stops. Each answer is then an update of the state."""
    title: str = ""
    action: str = ""
    """A path to the action's name. If the payload has no such path, this is the name itself."""
    args: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    answers: dict[DecisionType, Json] = Field(min_length=1)
    """What each decision sends. `$message`, `$reviewer`, `$time`, `$args` and `$args.NAME` stand for those values."""

    @model_validator(mode="after")
    def _answers_say_what_was_decided(self) -> Self:
        approve = self.answers.get(DecisionType.APPROVE, MISSING)
        reject = self.answers.get(DecisionType.REJECT, MISSING)
        if reject is not MISSING and same(reject, approve):
            raise ValueError("approve and reject would send the same answer")
        known = ["$args", *(f"$args.{name}" for name in self.arguments)]
        for text in strings_in(self.answers):
            if "$args" in text and text not in known:
                raise ValueError(f"“{shorten(text, 60)}” would be sent as it stands: write exactly {listed(known)}")
        if DecisionType.EDIT in self.answers and not (self.editable or self.breakpoint):
            raise ValueError("an edit needs arguments, and an answer that passes them on with $args")
        response = self.answers.get(DecisionType.RESPOND, "$message")
        if not any("$message" in text for text in strings_in(response)):
            raise ValueError("a response needs an answer that passes it on with $message")
        return self

    @model_validator(mode="after")
    def _a_breakpoint_writes_state(self) -> Self:
        if not self.breakpoint:
            return self
        if self.when or self.title or self.action or self.args or self.evidence:
            raise ValueError("a breakpoint has no payload, so its mapping names no fields")
        for kind, update in self.answers.items():
            if not (isinstance(update, dict) and update):
                raise ValueError(f'at a breakpoint, {kind} must send the state to write, such as {{"approved": true}}')
        return self

    @property
    def placeholder_like(self) -> list[str]:
        """Each word in its answers that starts with `$` and is no placeholder."""
        words = (word for text in strings_in(self.answers) for word in re.findall(r"\$[A-Za-z]\w+", text))
        return [word for word in words if word not in PLACEHOLDERS]

    @property
    def state_keys(self) -> set[str]:
        """The keys that it writes at its breakpoint."""
        return {key for update in self.answers.values() for key in update} if self.breakpoint else set()

    @property
    def arguments(self) -> dict[str, str]:
        """Each argument's path. It goes by the path's last step, unless two would then share a name."""
        names = [last_step(path) for path in self.args]
        return {name if names.count(name) == 1 else path: path for name, path in zip(names, self.args, strict=True)}

    @property
    def editable(self) -> list[str]:
        """The arguments that an edit passes on. A change to any other would never reach the agent."""
        sent = set(strings_in(self.answers.get(DecisionType.EDIT)))
        return [name for name in self.arguments if sent & {"$args", f"$args.{name}"}]

    def fits(self, payload: Json) -> bool:
        """Whether a payload has every mapped field. If not, it is another question, whose answer is never guessed."""
        paths = [path for path in (self.when, self.title, *self.args, *self.evidence) if path]
        return not self.breakpoint and all(pick(payload, path) is not MISSING for path in paths)


def last_step(path: str) -> str:
    return "payload" if path == "$" else path.rsplit(".", 1)[-1]


def pick(payload: Json, path: str) -> Json:
    for step in [] if path == "$" else path.split("."):
        if isinstance(payload, list) and step.isdecimal() and int(step) < len(payload):
            payload = payload[int(step)]
        elif isinstance(payload, dict) and step in payload:
            payload = payload[step]
        else:
            return MISSING
    return payload


def fill(template: Json, values: Mapping[str, object]) -> object:
    """The template with its placeholders replaced. What a person wrote is never itself expanded."""
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if template in values:
        return values[template]
    return _IN_TEXT.sub(lambda found: str(values[found[0]]), template)
