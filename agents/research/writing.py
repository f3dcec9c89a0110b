"""The nodes that write the briefing, put it to a reviewer, and reply."""

from pydantic import Field

from reviews import gate

from .. import asking, booking, chat
from ..library import citing
from ..turns import answer_in
from . import gaps
from .finding import MAX_SOURCES
from .state import State

ASKER = asking.Asker(graph="research/1", tools="library/1, bookings/1")
MAX_RETURNS = 2


class Point(chat.Reply):
    text: str = Field(min_length=10, max_length=400)
    source: int


class Points(chat.Reply):
    points: list[Point] = Field(min_length=1, max_length=MAX_SOURCES * (1 + MAX_RETURNS))


_WRITE = chat.Prompt(
    "research.write",
    Points,
    "Answer the question in short points, each from one numbered source and close to its words. Heed any feedback.",
)


def _listed(points: Points) -> str:
    return "\n".join(f"- {' '.join(point.text.split())} [{point.source}]" for point in points.points)


def write(state: State) -> State:
    """Draft the briefing. Sources found for a reviewer's feedback join the old ones, so that no answer is lost."""
    sources = list({each["citation"]: each for each in [*state["sources"], *state["passages_read"]]}.values())
    unanswered = gaps.remaining(state, sources)
    if not sources:
        return State(sources=[], gaps=unanswered, draft="")
    numbered = {number: each["text"] for number, each in enumerate(sources, 1)}
    points, consulted = _WRITE.consult(
        state["consulted"],
        {"question": state["message"], "sources": numbered, "feedback": state["feedback"]},
        rules=Points(points=[Point(text=text, source=number) for number, text in numbered.items()]),
        check=lambda reply: next(iter(citing.unsupported(_listed(reply), sources)), ""),
    )
    stale = [f"[{n}] {each['warning']}." for n, each in enumerate(sources, 1) if each["warning"]]
    limits = "\n".join(f"- {line}" for line in [*gaps.lines(unanswered), *stale])
    draft = f"## What the policy says\n\n{_listed(points)}"
    if limits:
        draft += f"\n\n## Limits\n\n{limits}"
    return State(sources=sources, gaps=unanswered, consulted=consulted, draft=draft)


def _evidence(state: State) -> list[gate.Evidence]:
    pieces = [asking.request(state, "The question"), asking.analysis("Its searches", state["searches"])]
    if state["feedback"]:
        pieces.append(
            gate.Evidence(title="Why it was sent back", source="A reviewer", text="\n".join(state["feedback"]))
        )
    return [*pieces, *citing.as_evidence(state["sources"])]


def propose(state: State) -> State:
    noticed = {
        "source_out_of_date": any(each["warning"] for each in state["sources"]),
        "partly_unanswered": state["gaps"],
        "redrafted": state["feedback"],
    }
    signals = [name for name, is_so in noticed.items() if is_so]
    again = "The agent searches for what your message asks, and drafts it again."
    answer = ASKER.ask(
        state,
        "Publish a policy briefing",
        action=gate.Action(name="briefing", args={"question": state["message"], "briefing": state["draft"]}),
        editable={"briefing": gate.document_field("Briefing")},
        risk="medium" if signals else "low",
        signals=signals,
        why="Colleagues will rely on it",
        evidence=_evidence(state),
        then=booking.STEPS,
        consequences={
            "approve": "The briefing is filed, and goes to whoever asked.",
            "edit": "The briefing is filed in your words, and goes to whoever asked.",
            "reject": again if len(state["feedback"]) < MAX_RETURNS else "Nothing is filed, and the agent stops.",
        },
    )
    return State(approval=answer.as_json())


def take_feedback(state: State) -> State:
    return State(feedback=[*state["feedback"], answer_in(state).message])


def escalate(state: State) -> State:
    why = "No source was found, but the model could not be relied on"
    return State(reply=ASKER.hand_over(state, "Answer a policy question", why=why, evidence=_evidence(state)))


def reply(state: State) -> State:
    if not state["sources"]:
        nothing = "I found no sources for that in the library, so I have written nothing."
        return State(reply=" ".join([nothing, *gaps.lines(state["gaps"])]))
    if not answer_in(state).approved:
        return State(reply=f"The briefing was rejected, and nothing is filed. {answer_in(state).message}")
    if not (filed := booking.booked(state)):
        return State(reply=booking.unconfirmed("the briefing", state))
    return State(
        reply=f"{filed['briefing']}\n\n{citing.references(state['sources'])}\n\nFiled as {filed['reference']}."
    )
