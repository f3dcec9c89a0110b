"""Playing the manager, who works Needs attention on its pages, and truthfully from the supplier's own count."""

import re
import time
from dataclasses import dataclass

from .. import tally
from .calling import browse
from .record import REFERENCE, Finding, Record
from .site import Site

_SURELY_ENDED_SECONDS = 2
"""A call that began longer ago than this has acted, or never will."""
_IN_TROUBLE = """
    SELECT thread.id::text, trouble, graph_thread_id, coalesce(request.id::text, '')
    FROM reviews_thread thread LEFT JOIN reviews_agentrequest request ON request.thread_id = thread.id
    WHERE status = 'failed' OR trouble = ANY(%s) AND status IN ('running', 'waiting')
"""


@dataclass(frozen=True)
class Manager:
    site: Site
    record: Record
    cookie: str

    def look(self, *, is_all_running: bool) -> None:
        """Settle what waits. A missing report may only be late, so that waits until everything is running."""
        troubles = ["outcome_unknown", *(["not_reported"] if is_all_running else [])]
        for thread, trouble, *ids in self.site.database.rows(_IN_TROUBLE, troubles):
            references = sorted(self.record.reviewed_in.get(thread, ()))
            if references and not self._may_be_running(references):
                self._settle(thread, trouble, references, [thread, *filter(None, ids)])

    def _may_be_running(self, references: list[str]) -> bool:
        since = time.time() - _SURELY_ENDED_SECONDS
        calls = tally.read(tally.Stage.CALLED, self.site.files)
        return any(call.reference in references and call.at > since for call in calls)

    def _acts(self, references: list[str]) -> list[tally.Mark]:
        return [act for act in tally.read(tally.Stage.ACTED, self.site.files) if act.reference in references]

    def _settle(self, thread: str, trouble: str, references: list[str], ids: list[str]) -> None:
        path = f"/threads/{thread}/intervene/"
        if trouble == "may_have_acted":
            path = f"/threads/{thread}/unfinished/"
            page = browse(self.site, self.cookie, path)
            references = sorted(set(REFERENCE.findall(page.partition("What is known")[0]))) or references
            form = self._finding_on(page, references)
        else:
            form = {"remedy": self._remedy_for(trouble, references)}
        case = self.record.cases[references[0]]
        self.record.findings.append(Finding(case, trouble, form["remedy"], references, ids, time.time()))
        browse(self.site, self.cookie, path, form)

    def _finding_on(self, page: str, references: list[str]) -> dict[str, str]:
        form = {"attempt": re.findall(r'name="attempt" value="([^"]*)"', page)[0], "remedy": "retry"}
        if acts := self._acts(references):
            can_go_on = 'value="go_on_without"' in page and len(references) == 1
            form["remedy"] = "go_on_without" if can_go_on else "cancel"
            form["result"] = tally.result_of(acts[0].args) if "The tool’s result" in page else ""
        return form

    def _remedy_for(self, trouble: str, references: list[str]) -> str:
        if trouble in ("raised", "gave_up"):
            return "retry"
        if trouble not in ("outcome_unknown", "not_reported"):
            if trouble != "no_longer_asks":
                self.record.surprises.append(
                    f"The thread of {references} failed as {trouble}, which no fault explains."
                )
            return "cancel"
        if self._acts(references):
            return "it_acted"
        has_stopped_asking = self.site.files.get(references[0]).get("is_trusted")
        return "it_did_not_act" if has_stopped_asking else "let_it_try_again"
