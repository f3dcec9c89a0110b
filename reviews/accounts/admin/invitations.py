"""The page on which an admin invites people, and sees who has yet to accept."""

from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from ...core.textfiles import decode_text
from ...domain.errors import Invalid
from ...domain.roles import Role
from ...domain.words import counted, label
from ...models import GENERAL, Team
from ...web.pages import Request, posted
from ..forms import AccountForm
from ..invitation_lists import LONGEST_LIST, MOST_PEOPLE, BadLines, read_invitees
from ..invitations import INVITED_ROLES, invite
from ..password_links import LINK_LASTS, IssuedLink, invitation_ends_at
from ..queries import invited_people
from .account_requests import show_links

_MOST_FAULTS = 10


class InviteForm(AccountForm):
    people = forms.CharField(
        label="Email addresses",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 5, "spellcheck": "false", "autocapitalize": "none"}),
        help_text=f"Up to {MOST_PEOPLE}, with commas or on separate lines. A name is optional: Dana <dana@example.com>",
    )
    file = forms.FileField(
        label="Or a CSV file",
        required=False,
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
        help_text="It needs a column Email. It may have Name, and Role and Team in place of the choices below.",
    )
    is_from_file = forms.BooleanField(required=False, widget=forms.HiddenInput)
    """Whether the box holds the text of a file that was refused, which a corrected file then replaces."""
    role = forms.TypedChoiceField(
        choices=[(role.value, label(role.value)) for role in INVITED_ROLES],
        coerce=Role,
        initial=Role.REVIEWER.value,
        help_text="A reviewer decides. A manager also runs the team’s work. An auditor reads everything.",
    )
    teams = forms.ModelMultipleChoiceField(
        Team.objects.all(),
        required=False,
        initial=lambda: list(Team.objects.filter(name__iexact=GENERAL)),
        widget=forms.CheckboxSelectMultiple,
    )

    def text(self) -> str:
        """The list that was typed or uploaded. A file's text goes into the box, since a browser keeps no file."""
        typed = str(self.cleaned_data["people"])
        upload = self.cleaned_data["file"]
        if not upload:
            return "\n".join(typed.splitlines())
        if typed.strip() and not self.cleaned_data["is_from_file"]:
            raise Invalid("Give addresses or a file, not both. To use the file, empty the box and choose it again.")
        text = decode_text(upload.read(), upload.name)
        if "\0" in text:
            raise Invalid(f"{upload.name} is not a text file. In a spreadsheet, save it as “CSV UTF-8”.")
        if len(text) <= LONGEST_LIST:
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data.update({"people": text, "is_from_file": "on"})
        return text

    def refuse(self, refusal: Invalid) -> None:
        faults = refusal.faults if isinstance(refusal, BadLines) else [str(refusal)]
        for fault in faults[:_MOST_FAULTS]:
            self.add_error("people", fault)
        if more := faults[_MOST_FAULTS:]:
            self.add_error("people", f"And {counted(len(more), 'more fault')}.")


def invite_people(request: Request) -> HttpResponse:
    form = InviteForm(posted(request), request.FILES or None)
    if form.is_valid():
        try:
            links = _invite(request, form)
        except Invalid as refusal:
            form.refuse(refusal)
        else:
            return show_links(request, links) or redirect(request.path)
    return form.page(
        request,
        "accounts/invite.html",
        invited=[(person, invitation_ends_at(person, now=timezone.now())) for person in invited_people()],
        days=LINK_LASTS.days,
        is_local=urlsplit(settings.MEREHAVEN_URL).hostname in ("127.0.0.1", "localhost", "::1"),
        sends_email=settings.MEREHAVEN_SENDS_EMAIL,
        provider=settings.MEREHAVEN_OIDC and settings.MEREHAVEN_OIDC.name,
    )


def _invite(request: Request, form: InviteForm) -> list[IssuedLink]:
    return invite(
        invitees=read_invitees(form.text()),
        role=form.cleaned_data["role"],
        teams=list(form.cleaned_data["teams"]),
        by=request.user,
        now=timezone.now(),
    )
