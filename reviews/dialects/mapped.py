"""A free-form payload read through the answer mapping in its agent's policy."""

from collections.abc import Sequence

from ..domain.mappings import MISSING, AnswerMapping, fill, last_step, pick
from ..domain.proposals import Action, DecisionType, Evidence, Proposal
from ..domain.schemas import TEXT, infer_schema
from ..domain.threads import Resume
from ..domain.values import JsonObject, as_text, restore
from ..domain.words import label, shorten
from .base import Answer, Dialect, own, question_in


class Mapped(Dialect):
    name = "mapped"

    def matches(self) -> bool:
        return self.mapping is not None and self.mapping.fits(self.interrupt.value)

    @property
    def _mapping(self) -> AnswerMapping:
        assert self.mapping is not None
        return self.mapping

    def read(self) -> list[Proposal]:
        mapping = self._mapping
        payload = self.interrupt.value
        named = pick(payload, mapping.action)
        name = (as_text(named) if named is not MISSING else mapping.action) or self.interrupt.node or "continue"
        args: JsonObject = {key: pick(payload, path) for key, path in mapping.arguments.items()}
        question = as_text(pick(payload, mapping.title)) if mapping.title else question_in(payload)[0]
        evidence = [Evidence(title=label(last_step(path)), data=pick(payload, path)) for path in mapping.evidence]
        return [
            Proposal(
                title=question or label(name),
                question=question,
                why="The agent asked for approval",
                action=Action(name=name, args=args),
                allowed=tuple(kind for kind in DecisionType if kind in mapping.answers),
                # A mapping arranges the payload. It must not be able to hide part of it.
                evidence=(*evidence, Evidence(title="Everything the agent sent", data=payload)),
                edit_schema=infer_schema({key: self._own(mapping.arguments[key]) for key in mapping.editable}),
                response_schema=TEXT,
                consequences={
                    kind: f"The agent receives {shorten(as_text(sent), 120)}" for kind, sent in mapping.answers.items()
                },
            )
        ]

    def write(self, answers: Sequence[Answer]) -> Resume:
        (answer,) = answers
        given = answer.submission
        args = {key: self._own(path) for key, path in self._mapping.arguments.items()}
        if given.args is not None:
            args = {key: restore(given.args[key], original) for key, original in args.items()}
        values = answer.placeholders | {"$args": args} | {f"$args.{key}": item for key, item in args.items()}
        return Resume(fill(self._mapping.answers[given.type], values))

    def _own(self, path: str) -> object:
        steps = [] if path == "$" else path.split(".")
        try:
            return own(self.interrupt.raw, *steps)
        except (LookupError, TypeError):
            return pick(self.interrupt.value, path)
