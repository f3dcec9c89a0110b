"""For each shape of graph: what it must ask at each turn, the answer, and how it must end."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..record import Json, Unexpected


@dataclass(frozen=True)
class Turn:
    open: Sequence[str]
    """Every question or action that must be waiting. The first is answered."""
    decision: Json


@dataclass(frozen=True)
class Dialogue:
    agent: str
    turns: Sequence[Turn]
    ending: Sequence[str]
    """The log or the tools' results. Each answer is different, so one that strays or repeats shows here."""
    input: Json = field(default_factory=lambda: {"log": []})

    def answer(self, reviews: Sequence[Json], turn: int) -> tuple[Json, Json]:
        asked = [review["action"]["name"] if review["action"] else review["question"] for review in reviews]
        expected = self.turns[turn].open if turn < len(self.turns) else ()
        if sorted(asked) != sorted(expected):
            raise Unexpected(f"After {turn} answers it asks {asked}, and should ask {list(expected)}.")
        return reviews[asked.index(expected[0])], self.turns[turn].decision


def ending_of(values: Json) -> list[str]:
    if "messages" in values:
        # The middleware puts a note before the result of an edited call.
        return sorted(each["content"].rpartition("\n")[2] for each in values["messages"] if each["type"] == "tool")
    return list(values.get("log", ()))


def _say(words: str, *questions: str) -> Turn:
    return Turn(questions, {"type": "respond", "message": words})


def _edit(args: Json, *actions: str) -> Turn:
    return Turn(actions, {"type": "edit", "args": args, "message": "Corrected."})


def _approve(action: str) -> Turn:
    return Turn([action], {"type": "approve"})


_NAME_AND_POSTCODE = [_say("Munro", "Surname?"), _say("EH1", "Postcode?")]

DIALOGUES = (
    Dialogue("sequential", [_say("first", "One?"), _say("second", "Two?")], ["first", "second"]),
    Dialogue("same_node", _NAME_AND_POSTCODE, ["Munro", "EH1"]),
    Dialogue("loop", [_say("once", "Another round?"), _say("twice", "Another round?")], ["once", "twice"]),
    Dialogue(
        "parallel",
        [_say("b", "Vet y?", "Vet x?", "Vet z?"), _say("c", "Vet z?", "Vet x?"), _say("a", "Vet x?")],
        ["x=a", "y=b", "z=c"],
    ),
    Dialogue("subgraph", _NAME_AND_POSTCODE, ["Munro", "EH1"]),
    Dialogue(
        "batched",
        [_edit({"account": "A-7", "amount": 5}, "credit", "text_customer"), _approve("text_customer")],
        ["credited 5.0 to A-7", "texted Credited."],
        input={"messages": ["Please credit me"]},
    ),
    Dialogue(
        "stop_twice",
        [_edit({"text": "Edited", "log": ["checked"]}, "send"), _approve("file")],
        ["checked", "sent: Edited", "filed"],
    ),
    Dialogue("stop_in_subgraph", [_approve("send")], ["composed", "sent: Dear customer"]),
)
