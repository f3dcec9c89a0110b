"""The forms of an agent's releases."""

from collections.abc import Sequence
from typing import Any

from django import forms

from ..admin.inputs import Lines
from ..domain.versions import LONGEST_NAME
from ..models import Person, Version
from ..runtime.remote.server import Assistant
from .queries import VersionRow
from .steps import STABLE


def _why(label: str = "Why") -> forms.CharField:
    return forms.CharField(label=label, widget=forms.Textarea({"rows": 2}))


def _in_words(version: Version, percent: int | None) -> str:
    return f"Make {version} the stable one" if percent is STABLE else f"Send {percent}% of new threads to {version}"


class StepForm(forms.Form):
    step = forms.ChoiceField(label="Step", widget=forms.RadioSelect)
    message = _why()

    def __init__(self, data: Any, versions: Sequence[VersionRow]) -> None:
        super().__init__(data, auto_id="step-%s")
        possible = [(row.version, percent) for row in versions for percent in row.steps]
        rolled_back = [row.version for row in versions if row.standing == "rolled_back"]
        self.steps = {f"{version.pk}/{percent}": (version, percent) for version, percent in possible}
        choices = [
            (key, _in_words(version, percent) + (", though it was rolled back" if version in rolled_back else ""))
            for key, (version, percent) in self.steps.items()
        ]
        field = self.fields["step"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices
        field.error_messages["invalid_choice"] = "That step can no longer be taken. Look at where the agent stands now."
        if len(choices) == 1 and possible[0][0] not in rolled_back:
            field.initial = choices[0][0]


class RollBackForm(forms.Form):
    message = _why("Reason")

    def __init__(self, data: Any) -> None:
        super().__init__(data, auto_id="roll-back-%s")


class PilotForm(forms.Form):
    subjects = Lines(label="Subjects", help_text="One on each line, as threads give them.")
    requesters = Lines(label="Requesters", help_text="One account’s name on each line.")

    def __init__(self, data: Any) -> None:
        super().__init__(data, auto_id="pilot-%s")
        for field in self.fields.values():
            field.widget.attrs["rows"] = 2

    def clean_requesters(self) -> list[Person]:
        people = []
        for name in self.cleaned_data["requesters"]:
            person = Person.objects.filter(username__iexact=name).first()
            if person is None:
                raise forms.ValidationError(f"There is no account “{name}”.")
            people.append(person)
        return people

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError("Name a subject or a requester.")


class AssistantForm(forms.Form):
    assistant = forms.ChoiceField(label="Assistant")
    name = forms.CharField(
        label="Its name as a version", max_length=LONGEST_NAME, help_text="Such as 2, or shorter-prompt."
    )

    def __init__(self, data: Any, assistants: Sequence[Assistant]) -> None:
        super().__init__(data)
        field = self.fields["assistant"]
        assert isinstance(field, forms.ChoiceField)
        named = [(each.id, f"{each.name or each.id}, of the graph {each.graph_id}") for each in assistants]
        field.choices = [("", "Choose one"), *named]
