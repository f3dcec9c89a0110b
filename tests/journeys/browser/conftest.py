"""Fixtures for the workbench's tests."""

from uuid import uuid4

import pytest

from .desk import Desk


@pytest.fixture
def desk(demo):
    """Other journeys share the demo's queue, so it is left as it was found."""
    yield (desk := Desk(demo))
    desk.clear()


@pytest.fixture
def newcomer(demo, sign_in):
    """A page for a new reviewer, who holds no claim and whose preferences affect no other test."""
    name, password = f"newcomer-{uuid4().hex[:4]}", "a long and private phrase"
    demo.command("user", name, "--role", "reviewer", "--password-stdin", stdin=password)
    yield sign_in(name, password=password)
    demo.command("user", name, "--no-active")


@pytest.fixture
def examine_both(examine):
    """`examine`, in the dark colour scheme and then in the light one."""

    def look(page):
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            examine(page)

    return look
