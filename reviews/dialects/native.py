"""The native gate."""

from collections.abc import Sequence

from ..domain.gate_format import GateAnswer, GatePayload
from ..domain.proposals import DecisionType, Proposal
from ..domain.schemas import TEXT
from ..domain.threads import Resume
from .base import Answer, Dialect


class Native(Dialect):
    name = "native"

    def matches(self) -> bool:
        return isinstance(self.interrupt.value, dict) and "merehaven" in self.interrupt.value

    def read(self) -> list[Proposal]:
        payload = GatePayload.model_validate(self.interrupt.value)
        fields = {name: item for name, item in payload if name in Proposal.model_fields}
        return [Proposal(**fields | {"response_schema": payload.response_schema or TEXT})]

    def write(self, answers: Sequence[Answer]) -> Resume:
        (answer,) = answers
        given = answer.submission
        reply = GateAnswer(
            type=given.type,
            decision=answer.decision_id,
            digest=GatePayload.model_validate(self.interrupt.value).digest(),
            args=given.args,
            message=given.message,
            value=given.response if given.type is DecisionType.RESPOND else None,
            reason=given.reason,
            idempotency_key=answer.idempotency_key,
        )
        return Resume(reply.as_json())
