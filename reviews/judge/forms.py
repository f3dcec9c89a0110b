"""The forms for writing a judge and for rating a proposal."""

from typing import Any

from django import forms

from ..models import Judge
from ..rules.facts import SCALE
from .configure import fingerprint_of
from .destination import PROVIDERS
from .rubric import MOST_CRITERIA

_EXACT = {"autocomplete": "off", "spellcheck": "false"}
_EXAMPLE = (
    "Grounded: Does the evidence support every fact and amount in the proposal?\n"
    "Fitting: Does it do what the customer needs, and no more?"
)


class JudgeForm(forms.Form):
    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    criteria = forms.CharField(
        widget=forms.Textarea({"rows": 6, "placeholder": _EXAMPLE}),
        help_text=f"Up to {MOST_CRITERIA}, one to a line: a name, a colon and a question. 5 is always the best.",
    )
    guidance = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional. What earns a 1, a 3 or a 5. The model and the people who rate both read it.",
    )
    model = forms.CharField(
        widget=forms.TextInput(_EXACT),
        help_text="openai:NAME or anthropic:NAME. Use openai: for any server that speaks its protocol.",
    )
    url = forms.CharField(
        label="Address",
        required=False,
        widget=forms.TextInput(_EXACT),
        help_text="Such as http://127.0.0.1:8080/v1. Leave it empty for the provider’s own.",
    )
    api_key_variable = forms.CharField(
        label="Variable that holds the API key",
        required=False,
        widget=forms.TextInput(_EXACT),
        help_text="Its name, and never the key. The operator must list it for this address in MEREHAVEN_SERVER_KEYS.",
    )

    def __init__(self, data: Any, judge: Judge | None) -> None:
        initial = {}
        if judge:
            is_providers_own = judge.url == PROVIDERS[judge.model.partition(":")[0]]
            initial = {
                "seen": fingerprint_of(judge),
                "criteria": "\n".join(f"{name}: {question}" for name, question in judge.criteria.items()),
                "guidance": judge.guidance,
                "model": judge.model,
                "url": "" if is_providers_own and judge.api_key_variable else judge.url,
                "api_key_variable": judge.api_key_variable,
            }
        super().__init__(data, initial=initial)

    def clean_criteria(self) -> list[tuple[str, str]]:
        lines = (" ".join(line.split()).partition(":") for line in self.cleaned_data["criteria"].splitlines())
        return [(name.strip(), question.strip()) for name, _, question in lines if name or question]

    def clean_guidance(self) -> str:
        return "\n".join(self.cleaned_data["guidance"].splitlines())


class RatingForm(forms.Form):
    def __init__(self, data: Any, judge: Judge) -> None:
        super().__init__(data)
        for number, (name, question) in enumerate(judge.criteria.items(), 1):
            self.fields[f"criterion_{number}"] = forms.TypedChoiceField(
                label=name,
                help_text=question,
                choices=[(each, str(each)) for each in SCALE],
                coerce=int,
                widget=forms.RadioSelect,
                error_messages={"required": "Choose from 1 to 5.", "invalid_choice": "Choose from 1 to 5."},
            )

    @property
    def ratings(self) -> dict[str, int]:
        return {str(field.label): self.cleaned_data[field.name] for field in self}
