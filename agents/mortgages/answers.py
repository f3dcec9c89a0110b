"""The questions for an underwriter, and what their answers settle. Only a plain answer to its own topic counts."""

from collections.abc import Sequence

from ..amounts import only_sum
from ..phrasing import SUM, Phrasing
from ..wording import round_pounds
from . import trace
from .state import Step, Topic

MAX_ASKS = 2
_A_SUM = Phrasing(rf"(?:use )?(?:an income of )?{SUM}(?: a year)?")
_CONFIRMED = Phrasing(r"(?:use )?the (?:lower|confirmed|employer's)(?: one| figure| income)?", alone="lower|confirmed")
_CLEARED = Phrasing(r"(?:yes )?(?:they are )?cleared", alone="yes")
_NOT_CLEARED = Phrasing(r"(?:no )?(?:they are )?not cleared", alone="no")
_ABOUT: dict[Topic, str] = {"income": "which income to use", "office": "whether the enhanced checks cleared them"}


def _given(steps: Sequence[Step], topic: Topic) -> list[str]:
    """The underwriter's answers on a topic. A question in reply, such as "Cleared?", is no answer."""
    replies = [step["result"] for step in trace.questions(steps) if step["args"].get("topic") == topic]
    return ["" if "?" in reply else reply for reply in replies]


def income(steps: Sequence[Step]) -> int | None:
    """The confirmed income or, where more was stated, the underwriter's. None until that is known."""
    if not (job := trace.findings(steps).get("check_employment")):
        return None
    answer = "".join(_given(steps, "income")[-1:])
    if "income" not in trace.doubts(steps) or _CONFIRMED.is_all_of(answer):
        return int(min(job["confirmed"], job["stated"]))
    given = only_sum(answer) if _A_SUM.is_all_of(answer) else None
    return int(given) if given and 1 <= given <= job["stated"] else None


def _is_cleared(steps: Sequence[Step]) -> bool | None:
    answer = "".join(_given(steps, "office")[-1:])
    return True if _CLEARED.is_all_of(answer) else False if _NOT_CLEARED.is_all_of(answer) else None


def unsettled(steps: Sequence[Step]) -> list[Topic]:
    """The doubts that no answer has settled. Someone on the sanctions list has none: no answer could help them."""
    if trace.findings(steps).get("check_sanctions", {}).get("listing"):
        return []
    settled = {"income": income(steps), "office": _is_cleared(steps)}
    return [topic for topic in trace.doubts(steps) if settled[topic] is None]


def income_to_use(steps: Sequence[Step]) -> int | None:
    job = trace.findings(steps).get("check_employment")
    return None if not job or "income" in unsettled(steps) else income(steps) or int(job["confirmed"])


def obstacle(steps: Sequence[Step]) -> str:
    """Why the answers leave the application to a person."""
    if _is_cleared(steps) is False:
        return "The enhanced checks did not clear this politically exposed applicant"
    spent = [topic for topic in unsettled(steps) if len(_given(steps, topic)) >= MAX_ASKS]
    return f"The underwriter’s answers do not plainly say {_ABOUT[spent[0]]}" if spent else ""


def was_asked_again(steps: Sequence[Step]) -> bool:
    return any(len(_given(steps, topic)) > 1 for topic in _ABOUT)


def question(steps: Sequence[Step], topic: Topic) -> str:
    """The question on a topic. Its words are fixed, so that an answer is to the question that it is taken to settle."""
    again = "I could not use that answer. After one more like it, a person takes over. " if _given(steps, topic) else ""
    if topic == "office":
        return (
            f"{again}They are politically exposed. Have the enhanced checks cleared them, and the source of their "
            "deposit? Answer only “Cleared” or “Not cleared”."
        )
    job = trace.findings(steps)["check_employment"]
    return (
        f"{again}They stated {round_pounds(job['stated'])} a year, and their employer confirms "
        f"{round_pounds(job['confirmed'])}. Which income should I use? Answer with only one sum in pounds, "
        "no more than they stated."
    )
