"""What the views of every page share, in the app and in the admin."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from ..core.access import require
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.roles import Role
from ..models import Person
from .statuses import status_of


class Request(HttpRequest):
    """A request from someone who is signed in."""

    user: Person
    htmx: HtmxDetails


def page(
    roles: Collection[Role], *methods: str
) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., HttpResponseBase]]:
    """Admit only these roles and methods; GET if none is named."""
    allowed = methods or ("GET", "HEAD")

    def guard(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(request: Request, **arguments: Any) -> HttpResponseBase:
            if request.method not in allowed:
                return HttpResponseNotAllowed(allowed)
            if not request.user.is_authenticated:
                return _to_sign_in(request)
            require(request.user, roles)
            return view(request, **arguments)

        guarded.roles = roles  # type: ignore[attr-defined]
        return guarded

    return guard


def _to_sign_in(request: Request) -> HttpResponse:
    if request.htmx:
        return HttpResponseClientRedirect(reverse("sign-in"))
    return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")


def filters(form: forms.Form) -> dict[str, Any]:
    """A list's filters from its URL, leaving out the empty ones."""
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Invalid(f"The filter “{name}” in this address is wrong. {errors[0]}")
    return {name: value for name, value in form.cleaned_data.items() if value not in ("", None) and value is not False}


def as_id(text: str) -> UUID:
    """Parse a UUID. A malformed one matches nothing, like any other wrong id."""
    try:
        return UUID(text)
    except ValueError:
        return UUID(int=0)


def posted_id(request: HttpRequest, name: str) -> UUID:
    return as_id(request.POST.get(name, ""))


def our_path(target: str) -> str:
    """The target, if it is a path on this site. Otherwise empty."""
    is_ours = target.startswith("/") and target.isprintable() and url_has_allowed_host_and_scheme(target, None)
    return target if is_ours else ""


def back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """Redirect to the page that the form names as `next`, if it is one of ours."""
    return redirect(our_path(request.POST.get("next", "")) or otherwise)


def wants_part(request: Request) -> bool:
    return bool(request.htmx) and not request.htmx.history_restore_request


def posted(request: Request) -> Any:
    return request.POST if request.method == "POST" else None


def form_page(
    request: Request,
    template: str,
    context: dict[str, Any],
    *parts: forms.BaseForm | forms.BaseFormSet,  # type: ignore[type-arg]
    save: Callable[[], HttpResponse],
) -> HttpResponse:
    """Save if the forms are valid. Otherwise, or on a refusal, show them again with all of their input."""
    refusal = ""
    status = 400 if request.method == "POST" else 200
    if request.method == "POST" and all([part.is_valid() for part in parts]):  # noqa: C419
        try:
            return save()
        except (Invalid, Conflict, NotAllowed) as error:
            refusal = str(error)
            status = status_of(error)
            if isinstance(error, Invalid) and _put_on_fields(error, parts):
                refusal = ""
    faults = [("", refusal)] if refusal else []
    for part in parts:
        if isinstance(part, forms.BaseFormSet):
            faults += [("", str(text)) for text in part.non_form_errors()]
        for form in part.forms if isinstance(part, forms.BaseFormSet) else [part]:
            faults += _faults(form)
    return render(request, template, context | {"faults": faults}, status=status)


def _faults(form: forms.BaseForm) -> list[tuple[str, str]]:
    """A form's errors, each with the id of its field."""
    first = form.visible_fields()[0].auto_id if form.prefix else ""
    own = [(field.auto_id, f"{field.label}: {text}") for field in form for text in field.errors]
    return [*((first, str(text)) for text in form.non_field_errors()), *own]


def _put_on_fields(error: Invalid, parts: Collection[object]) -> bool:
    """Add a refusal's errors to the form that has all of its fields. Returns whether one has."""
    for form in parts:
        if isinstance(form, forms.BaseForm) and error.fields and error.fields.keys() <= form.fields.keys():
            for name, text in error.fields.items():
                form.add_error(name, text)
            return True
    return False
