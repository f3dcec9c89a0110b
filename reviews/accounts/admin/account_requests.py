"""The page on which a second admin confirms a change to an admin's account, and the one that shows password links."""

from collections.abc import Sequence

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...core.responsibility import admins_besides
from ...models import AccountRequest
from ...web.pages import Request, form_page, posted_id
from ..account_changes import confirm_request, withdraw_request
from ..password_links import LINK_LASTS, IssuedLink, is_invited


def requests(request: Request) -> HttpResponse:
    def save() -> HttpResponse:
        request_id = posted_id(request, "request")
        if request.POST.get("intent") != "confirm":
            withdraw_request(request_id=request_id, by=request.user, now=timezone.now())
            messages.success(request, "The request is withdrawn.")
            return redirect(request.path)
        confirmed, link = confirm_request(request_id=request_id, by=request.user, now=timezone.now())
        messages.success(request, f"You confirmed the request to {confirmed}.")
        return show_links(request, [link] if link else []) or redirect(request.path)

    context = {
        "waiting": AccountRequest.objects.select_related("person__link_issued_by", "requested_by"),
        "other_admins": admins_besides(request.user.pk),
    }
    return form_page(request, "accounts/account_requests.html", context, save=save)


def show_links(request: HttpRequest, links: Sequence[IssuedLink]) -> HttpResponse | None:
    """Say which links were emailed. Returns a page with those that the admin must pass on, if there are any."""
    emailed = [link.person for link in links if not link.url]
    if len(emailed) > 1:
        messages.success(request, f"Emails are on their way to {len(emailed)} people, each with a link of their own.")
    elif emailed:
        (person,) = emailed
        what = "An invitation" if is_invited(person) else f"A password link for {person}"
        messages.success(request, f"{what} is on its way to {person.email}.")
    to_pass_on = [link for link in links if link.url]
    if not to_pass_on:
        return None
    return render(request, "accounts/password_links.html", {"links": to_pass_on, "days": LINK_LASTS.days})
