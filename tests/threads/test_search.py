"""Searching the list of threads."""

from functools import partial

import pytest

from reviews.core.paging import page_of
from reviews.threads.queries import search

from ..graphs.outside import asking


def every_page(world, text):
    browser = world.browser(world.manager)
    found, cursor = [], ""
    while cursor is not None:
        page = browser.get("/threads/", {"search": text, "cursor": cursor}).context["page"]
        found += page.rows
        cursor = page.next_cursor
    return found


@pytest.mark.parametrize("recent", [1, 4, 6, 100])
def test_a_common_word_finds_every_thread_in_order_however_many_are_recent(world, monkeypatch, recent):
    monkeypatch.setattr(search, "COUNT_CAP", 1)
    monkeypatch.setattr(search, "RECENT", recent)
    monkeypatch.setattr(search, "page_of", partial(page_of, size=2))
    world.host("hiring", asking("Hire the crane?"))
    world.host("other", asking("Go on?"))
    matching = [world.start("hiring") for _ in range(3)]
    world.start("other")
    matching += [world.start("hiring"), world.start("other", reference="crane"), world.start("hiring")]

    assert every_page(world, "crane") == matching[::-1]


def test_a_thread_is_found_by_its_graphs_own_id(world):
    world.host("other", asking("Go on?"))
    thread, _ = world.start("other"), world.start("other")
    thread.graph_thread_id = "chat-77"
    thread.save()

    assert every_page(world, "chat-77") == [thread]
