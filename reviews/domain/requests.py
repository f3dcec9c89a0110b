"""What an external agent asks, as it is kept in its thread's `values`."""

from pydantic import ConfigDict, Field

from .proposals import Frozen
from .threads import Interrupt, ThreadState
from .values import Json, JsonObject

INTERRUPT_ID = "request"


class Origin(Frozen):
    """What the caller knows of the code that asks, beyond its payload. The LangGraph adapter gives it."""

    model_config = ConfigDict(extra="forbid")

    node: str = Field(default="", max_length=200)
    tool_schemas: dict[str, JsonObject] = Field(default_factory=dict)
    answer_schema: JsonObject | None = None
    takes_any_text_as_yes: bool = False
    caveats: tuple[str, ...] = Field(default=(), max_length=10)


class Question(Frozen):
    payload: Json = None
    response_schema: JsonObject | None = None
    messages: list[Json] = Field(default_factory=list)
    origin: Origin = Origin()

    def interrupt(self, agent_name: str) -> Interrupt:
        """The question as a graph would have asked it. Policies name a bare one by its node, or else by its agent."""
        origin = self.origin
        return Interrupt(
            id=INTERRUPT_ID,
            raw=self.payload,
            node=origin.node or agent_name,
            response_schema=self.response_schema,
            tool_schemas=origin.tool_schemas,
            answer_schema=origin.answer_schema,
            takes_any_text_as_yes=origin.takes_any_text_as_yes,
            caveats=origin.caveats,
        )

    def state(self, agent_name: str) -> ThreadState:
        return ThreadState("", "", values=self.as_written(), interrupts=(self.interrupt(agent_name),))
