"""What the review screen offers."""

import re

from django.template.loader import render_to_string

from reviews.domain.probe_cases import PlantedError

from ..payer import ask_to_pay, host_payer, set_limit


def offered(page):
    return re.findall(r'name="type" value="(\w+)"(?! disabled)', page), re.findall(r'close" data-for="(\w+)"', page)


def test_over_the_limit_it_says_so_before_the_claim_and_offers_only_what_would_be_accepted(world):
    host_payer(world)
    set_limit(world.reviewer, 100)
    review, browser = ask_to_pay(world, "100.01"), world.browser(world.reviewer)
    before = browser.get(review.get_absolute_url()).text
    assert "over reviewer1’s limit of £100.00. If you claim it, you can" in before

    world.claim(review)
    page = browser.get(review.get_absolute_url()).text
    assert offered(page) == (["edit", "reject"], ["edit", "reject"])
    assert "edit the amount to within your limit" in page
    for way in ("note_to", "note_escalate"):
        assert (f'href="#{way}"' in page, f'id="{way}"' in page) == (True, True)


def test_at_the_limit_every_decision_is_offered(world):
    host_payer(world)
    set_limit(world.reviewer, 100)
    page = world.browser(world.reviewer).get(world.claim(ask_to_pay(world, "100.00")).review.get_absolute_url()).text
    assert (offered(page)[0], "your limit" in page) == (["approve", "edit", "reject", "respond"], False)


def test_an_error_planted_in_a_document_is_shown_word_by_word():
    plant = PlantedError(
        place="Memo", before="Rates\nThe rate is 8% a year.", after="Rates\nThe rate is 3% a year.", check="c"
    )
    shown = render_to_string("oversight/planted_error.html", {"plant": plant})
    assert (shown.count("The rate is"), "3% </ins>" in shown) == (1, True)
