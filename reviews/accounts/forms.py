"""The forms for signing in and for one's own account."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, Self

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ..domain.amounts import NumberStyle
from ..domain.errors import Conflict, Invalid, TooOften
from ..web.choices import zone_choices
from ..web.statuses import status_of


class AccountForm(forms.Form):
    _status = HTTPStatus.BAD_REQUEST

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        return cls(request.POST if request.method == "POST" else None)

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except (Invalid, Conflict, TooOften) as refusal:
            named = refusal.fields.keys() & self.fields.keys() if isinstance(refusal, Invalid) else ()
            self.add_error(min(named, default=None), str(refusal))
            self._status = status_of(refusal)

    def page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        faults = [("", text) for text in self.non_field_errors()]
        faults += [(field.auto_id, f"{field.label}: {text}") for field in self for text in field.errors]
        status = self._status if faults else HTTPStatus.OK
        return render(request, template, {"form": self, "faults": faults} | context, status=status)


def _text(label: str, autocomplete: str, **options: Any) -> forms.CharField:
    attributes = {"autocomplete": autocomplete, "autocapitalize": "none", "spellcheck": "false"}
    return forms.CharField(label=label, max_length=254, widget=forms.TextInput(attributes), **options)


def _password(label: str, autocomplete: str, **options: Any) -> forms.CharField:
    return forms.CharField(
        label=label, strip=False, widget=forms.PasswordInput({"autocomplete": autocomplete}), **options
    )


class SignInForm(AccountForm):
    username = _text("Name", "username")
    password = _password("Password", "current-password")


class CodeForm(AccountForm):
    code = _text("Code", "one-time-code", help_text="Six digits from your authenticator app, or a recovery code.")


class ResetForm(AccountForm):
    name_or_email = _text("Name or email address", "username")


class NewPasswordForm(AccountForm):
    new_password = _password(
        "New password", "new-password", validators=[validate_password], help_text="At least 12 characters."
    )
    again = _password("New password again", "new-password")

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.data.get("new_password"):
            raise forms.ValidationError("The two passwords differ.")
        return str(self.cleaned_data["again"])


class ChangePasswordForm(NewPasswordForm):
    password = _password("Present password", "current-password")
    field_order = ["password"]


class FirstAdminForm(NewPasswordForm):
    username = _text("Name", "username", help_text="What you will sign in with. Letters, digits and @ . + - _ only.")
    email = forms.EmailField(
        label="Email address (optional)", required=False, help_text="For notifications and password resets."
    )
    field_order = ["username", "email"]


class AddAuthenticatorForm(AccountForm):
    code = _text("Code", "one-time-code", help_text="The six digits that the app now shows.")
    password = _password("Your password", "current-password")


class PreferencesForm(AccountForm):
    display_name = forms.CharField(
        required=False,
        max_length=80,
        help_text="What colleagues see. Receipts and signing in keep your account’s name.",
        widget=forms.TextInput({"autocomplete": "name"}),
    )
    time_zone = forms.ChoiceField(choices=zone_choices, required=False)
    number_style = forms.TypedChoiceField(
        label="Numbers",
        choices=lambda: [(style.value, style.example) for style in NumberStyle],
        coerce=NumberStyle,
        help_text="How amounts are shown to you, and how you type them in a review.",
    )
