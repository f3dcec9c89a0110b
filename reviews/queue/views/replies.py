"""The console's page of each team's saved replies."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...domain.errors import Conflict, Invalid
from ...domain.roles import MANAGERS
from ...web.pages import Request, page, posted_id
from ...web.statuses import status_of
from ..saved import save_replies


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


@page(MANAGERS, "GET", "POST")
def replies(request: Request) -> HttpResponse:
    typed = request.POST.get("replies", "")
    team_id = posted_id(request, "team")
    faults = []
    status = 200
    if request.method == "POST":
        shown = _lines(request.POST.get("shown", ""))
        try:
            team = save_replies(
                team_id=team_id, replies=_lines(typed), shown=shown, by=request.user, now=timezone.now()
            )
            messages.success(request, f"Saved the replies of {team}.")
            return redirect("console-replies")
        except (Invalid, Conflict) as refusal:
            faults = [(f"replies-{team_id}", str(refusal))]
            status = status_of(refusal)
    stored = {team: "\n".join(team.saved_replies) for team in request.user.teams.all()}
    teams = [(team, text, typed if team.pk == team_id else text) for team, text in stored.items()]
    return render(request, "queue/console/replies.html", {"teams": teams, "faults": faults}, status=status)
