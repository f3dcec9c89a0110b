"""What an auditor takes away: CSV, audit packs, tree heads and the public key."""

from urllib.parse import urlencode

from django.http import StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from ...domain.errors import Invalid
from ...domain.roles import AUDITORS
from ...web.pages import Request, filters, page, posted
from ..export import Download, export_csv, export_pack
from ..forms import IncidentForm, SearchForm, SinceForm
from ..log.tree import keyring
from ..seal import hand_out_head


def _sent(download: Download) -> StreamingHttpResponse:
    return StreamingHttpResponse(download.chunks, headers=download.headers)


def _text_file(name: str, text: str) -> StreamingHttpResponse:
    return _sent(Download(name, "text/plain; charset=utf-8", iter([text.encode()])))


@page(AUDITORS, "POST")
def csv(request: Request) -> StreamingHttpResponse:
    form = SearchForm(request.POST)
    filters(form)  # Raises if it is invalid.
    return _sent(export_csv(search=form.search(), by=request.user, now=timezone.now()))


@page(AUDITORS, "POST")
def pack(request: Request) -> HttpResponseBase:
    search_form = SearchForm(request.POST)
    filters(search_form)  # Raises if it is invalid.
    form = SinceForm(request.POST)
    try:
        if form.is_valid():
            since = form.cleaned_data["since"]
            return _sent(export_pack(search=search_form.search(), since=since, by=request.user, now=timezone.now()))
    except Invalid as refusal:
        if "since" not in refusal.fields:
            raise
        form.refuse(refusal)
    given = [(name, request.POST[name]) for name in search_form.fields if request.POST.get(name)]
    return render(request, "audit/pack.html", {"form": form, "given": given, "query": urlencode(given)}, status=400)


@page(AUDITORS, "GET", "POST")
def incident(request: Request) -> HttpResponseBase:
    form = IncidentForm(posted(request))
    try:
        if form.is_valid():
            search = form.search()
            since = form.cleaned_data["since"]
            now = timezone.now()
            return _sent(export_pack(search=search, incident=form.incident(), since=since, by=request.user, now=now))
    except Invalid as refusal:
        form.refuse(refusal)
    return render(request, "audit/incident.html", {"form": form}, status=400 if form.errors else 200)


@page(AUDITORS, "POST")
def tree_head(request: Request) -> StreamingHttpResponse:
    head = hand_out_head(by=request.user, now=timezone.now())
    return _text_file(f"tree-{head.size}.head", head.note)


@page(AUDITORS)
def public_key(request: Request) -> StreamingHttpResponse:
    return _text_file("merehaven.pub", "".join(f"{key}\n" for key in keyring().public))
