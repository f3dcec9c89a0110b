"""The admin's page for how an agent's actions are titled and shown, with a preview on a real case."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from pydantic import ValidationError

from ...core.access import get_visible
from ...domain.displays import ActionDisplay, ArgumentDisplay, Kind
from ...domain.snapshots import Snapshot
from ...domain.words import label, listed
from ...evidence.arguments import arguments_of
from ...evidence.identity import counterparty_in, identifying
from ...evidence.titles import PLACEHOLDER, title_of
from ...models import Agent
from ...policy.files import first_fault
from ...web.pages import Request, form_page, posted
from ..displays import recent_examples, set_display, version_of


class DisplayForm(forms.Form):
    title = forms.CharField(
        required=False, max_length=200, help_text="Put arguments in braces. Leave it empty to have one made."
    )
    counterparty = forms.ChoiceField(required=False, label="List earlier cases by")
    display: ActionDisplay

    def __init__(self, data: Any, display: ActionDisplay, example: Snapshot) -> None:
        super().__init__(data, initial={"title": display.title, "counterparty": display.counterparty})
        # What it would be with nothing set, so that an empty field can say what it stands for.
        guessed = {each.name: each for each in arguments_of(example.proposal, ActionDisplay())}
        schema = (example.proposal.edit_schema or {}).get("properties", {})
        self.names = list(dict.fromkeys([*display.arguments, *guessed, *display.identified_by, *schema]))[:100]
        party = counterparty_in(list(guessed.values()), ActionDisplay())
        fields: Any = self.fields
        usual = party.name if party else "the subject alone"
        fields["counterparty"].choices = [("", f"Automatic ({usual})"), *((name, name) for name in self.names)]
        for place, name in enumerate(self.names, 1):
            given = display.arguments.get(name, ArgumentDisplay())
            found = guessed.get(name)
            kinds = [
                ("", "Automatic" if found is None or found.kind is Kind.TEXT else f"Automatic ({label(found.kind)})")
            ]
            self._add(name, "order", forms.IntegerField(initial=place, min_value=0, max_value=999))
            self._add(name, "label", forms.CharField(initial=given.label, required=False, max_length=80))
            choices = [*kinds, *((kind.value, label(kind)) for kind in Kind)]
            self._add(name, "kind", forms.ChoiceField(initial=given.kind, required=False, choices=choices))
            self._add(name, "identifies", forms.BooleanField(initial=name in display.identified_by, required=False))
            fields[f"label.{name}"].widget.attrs["placeholder"] = found.label if found else label(name)

    def _add(self, name: str, column: str, field: forms.Field) -> None:
        field.label = f"{label(column)} of {name}" if column != "identifies" else f"{name} identifies a call"
        field.widget.attrs["aria-label"] = field.label
        self.fields[f"{column}.{name}"] = field

    def rows(self) -> list[tuple[str, list[forms.BoundField]]]:
        columns = ("order", "label", "kind", "identifies")
        return [(name, [self[f"{column}.{name}"] for column in columns]) for name in self.names]

    def clean_title(self) -> str:
        title = str(self.cleaned_data["title"])
        for name in PLACEHOLDER.findall(title):
            if name.partition(".")[0] not in (*self.names, "amount") and name not in self.names:
                raise forms.ValidationError(f"There is no argument “{name}”. There is {listed(self.names, 'and')}.")
        return title

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        names = sorted(self.names, key=lambda name: given[f"order.{name}"])
        arguments = {name: {"label": given[f"label.{name}"], "kind": given[f"kind.{name}"] or None} for name in names}
        try:
            self.display = ActionDisplay.model_validate(
                {
                    "title": given["title"],
                    "counterparty": given["counterparty"],
                    "arguments": arguments,
                    "identified_by": [name for name in names if given[f"identifies.{name}"]],
                }
            )
        except ValidationError as error:
            raise forms.ValidationError(first_fault(error)) from None


def displays(request: Request, agent_id: UUID) -> HttpResponse:
    agent = get_visible(Agent.objects.all(), agent_id)
    examples = recent_examples(agent, request.user)
    name = request.GET.get("action") or next(iter(examples), "")
    context: dict[str, Any] = {"agent": agent, "actions": list(examples), "name": name}
    if name not in examples:
        return render(request, "connections/displays.html", context)
    example = examples[name]
    display = agent.display_of(name)
    form = DisplayForm(posted(request), display, example.snapshot)
    is_authors = name in agent.settings.actions
    if form.is_valid() and not is_authors:
        display = form.display
    shown = example.snapshot.model_copy(update={"display": display, "marks": ()})
    arguments = arguments_of(shown.proposal, display)
    context |= {
        "form": form,
        "example": example,
        "is_authors": is_authors,
        # After a refusal too, the page says which version it was filled in from.
        "version": request.POST.get("version") if "preview" in request.POST else version_of(agent, name),
        "snapshot": shown,
        "proposal": shown.proposal,
        "preview_title": title_of(shown.proposal, display),
        "identifying": [each.name for each in identifying(arguments, display)],
    }

    def save() -> HttpResponse:
        if "preview" in request.POST:
            return render(request, "connections/displays.html", context)
        version = request.POST.get("version", "")
        set_display(agent_id=agent.pk, action=name, display=display, shown=version, by=request.user, now=timezone.now())
        messages.success(request, "Saved. Reviews that open from now on are shown this way.")
        return redirect(request.get_full_path())

    return form_page(request, "connections/displays.html", context, form, save=save)
