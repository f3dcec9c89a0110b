"""The page on which a manager settles a step that may have acted."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from ...core.access import get_visible, reviews_for, threads_for
from ...domain.roles import INTERVENERS
from ...domain.steps import UnfinishedStep
from ...models import Trouble
from ...web.pages import Request, form_page, page, posted
from ..intervene import intervene
from ..queries.attention import Remedy, remedies
from ..queries.unfinished import approvals_behind
from .attention import DONE

_CHOICES = {
    Remedy.RETRY: ("It did not act. Run it again.", "It gets one more attempt, under the same approval."),
    Remedy.GO_ON_WITHOUT: ("It acted. Go on without it.", "It is not run again, and the agent takes the result below."),
    Remedy.ASK_AGAIN: ("It did not act. Ask again.", "The answer is thrown away, and a new review opens."),
    Remedy.CANCEL: ("Cancel the thread.", "Nothing more runs, whether it acted or not. This cannot be undone."),
}
_DONE = DONE | {Remedy.RETRY: "will run the step again"}
_RESULTS = {
    "tool_result": ("The tool’s result", "What it would have told the agent, such as “Paid, reference 4471”."),
    "state": ("The state that it would have set", 'A JSON object, such as {"paid": true}. Leave it empty for none.'),
    "value": ("The value that it would have returned", "As JSON. Leave it empty for none."),
}


class FindingForm(forms.Form):
    attempt = forms.CharField(widget=forms.HiddenInput)
    remedy = forms.ChoiceField(label="What you found", error_messages={"required": "Choose one."})
    result = forms.CharField(required=False, widget=forms.Textarea({"rows": 3, "dir": "auto"}))
    goes_to = forms.ChoiceField(required=False, label="The step that it would have chosen next")
    message = forms.CharField(
        required=False,
        label="Where you checked",
        help_text="Optional. It is kept in the receipt.",
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
    )

    def __init__(self, data: Any, step: UnfinishedStep, offered: list[Remedy]) -> None:
        super().__init__(data, initial={"attempt": step.attempt})
        if step.gives in _RESULTS:
            self.fields["result"].label, self.fields["result"].help_text = _RESULTS[step.gives]
        destinations = [(name, "None: this branch ends" if name == "__end__" else name) for name in step.destinations]
        self.fields["goes_to"].choices = [("", "Choose one"), *destinations]  # type: ignore[attr-defined]
        self.options = [(remedy.value, *_CHOICES[remedy]) for remedy in offered]
        self.fields["remedy"].choices = [(value, title) for value, title, _ in self.options]  # type: ignore[attr-defined]


@page(INTERVENERS, "GET", "POST")
def unfinished(request: Request, thread_id: UUID) -> HttpResponse:
    thread = get_visible(threads_for(request.user), thread_id)
    waiting = [step for step in thread.unfinished if not step.finding]
    if thread.trouble != Trouble.MAY_HAVE_ACTED or not waiting:
        messages.info(request, f"No step of {thread} waits to be looked into. Nothing has been changed.")
        return redirect(thread)
    if request.method == "POST" and request.POST.get("attempt") != waiting[0].attempt:
        messages.warning(request, "That attempt has been settled, so nothing has been changed. This one has not.")
        return redirect(request.path)
    form = FindingForm(posted(request), waiting[0], remedies(thread))

    def save() -> HttpResponse:
        given = form.cleaned_data | {"remedy": Remedy(form.cleaned_data["remedy"])}
        settled = intervene(thread_id=thread_id, **given, by=request.user, now=timezone.now())
        if settled.trouble == Trouble.MAY_HAVE_ACTED:
            messages.success(request, "That is recorded. Another step of this thread may also have acted.")
            return redirect(request.path)
        messages.success(request, f"{thread} {_DONE[given['remedy']]}.")
        return redirect(thread)

    step = waiting[0]
    approvals = approvals_behind(step, thread, reviews_for(request.user))
    context = {
        "thread": thread,
        "step": step,
        # A reviewer may have edited the others, so only their approvals say what ran.
        "unreviewed_calls": [call for call in step.calls if not any(each.is_of(call) for each in approvals)],
        "others": waiting[1:],
        "approvals": approvals,
        "form": form,
    }
    return form_page(request, "threads/unfinished.html", context, form, save=save)
