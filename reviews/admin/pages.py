"""The admin's pages that are not a model's plain form. They use the product's own layout."""

from collections.abc import Callable

from django.contrib import admin
from django.http import HttpResponse
from django.urls import URLPattern, path

from ..domain.roles import ADMINS
from ..web.pages import page

View = Callable[..., HttpResponse]


def route(pattern: str, view: View, name: str, *methods: str) -> URLPattern:
    return path(pattern, admin.site.admin_view(page(ADMINS, *methods)(view)), name=name)
