"""The admin's pages that are not a model's plain form. They use the product's own layout."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path

from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.roles import ADMINS
from ..domain.statuses import status_of
from ..pages import Request, page

View = Callable[..., HttpResponse]


def route(pattern: str, view: View, name: str, *methods: str) -> URLPattern:
    return path(pattern, admin.site.admin_view(page(ADMINS, *methods)(view)), name=name)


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
    refusal, status = "", 400 if request.method == "POST" else 200
    if request.method == "POST" and all([part.is_valid() for part in parts]):  # noqa: C419
        try:
            return save()
        except (Invalid, Conflict, NotAllowed) as error:
            refusal, status = str(error), status_of(error)
    faults = [("", refusal)] * bool(refusal)
    for part in parts:
        if isinstance(part, forms.BaseFormSet):
            faults += [("", str(text)) for text in part.non_form_errors()]
        for form in part.forms if isinstance(part, forms.BaseFormSet) else [part]:
            faults += _faults(form)
    return render(request, template, context | {"faults": faults}, status=status)


def _faults(form: forms.BaseForm) -> list[tuple[str, str]]:
    """Each with the id of its field."""
    first = form.visible_fields()[0].auto_id if form.prefix else ""
    own = [(field.auto_id, f"{field.label}: {text}") for field in form for text in field.errors]
    return [*((first, str(text)) for text in form.non_field_errors()), *own]
