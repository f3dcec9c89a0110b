import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.models import Agent, Person, Team

from .test_absences import plan

PAGES = [f"/console/staffing/{page}" for page in ("", "?by=team", "?by=person", "hours/", "people-needed/")]


@pytest.fixture
def busy(office):
    office.handle(office.arrives("2026-10-05 08:00"), claimed="2026-10-05 08:10", decided="2026-10-05 08:15")
    office.arrives("2026-10-05 09:00")
    office.count("2026-10-06 09:00")
    return office


def sheet(browser, address):
    reply = browser.get(f"/console/staffing/{address}")
    assert reply["content-type"] == "text/csv; charset=utf-8"
    return list(csv.reader(io.StringIO(reply.content.decode("utf-8-sig"))))


def test_each_table_downloads_and_its_names_stay_text(world, busy):
    plan(world, "2026-10-12", "2026-10-16")
    Team.objects.update(name="=1+1")
    Agent.objects.update(title="@SUM(A1);-2")
    Person.objects.filter(username="reviewer1").update(username="+cmd")
    browser = world.browser(world.manager)
    waits = sheet(browser, "?by=agent&csv=waits")
    assert waits[1] == ["'=1+1", "'@SUM(A1);'-2", "28", "2", "1", "0", "1", "2", "600", "600", "900", "900"]
    assert sheet(browser, "?by=person&csv=waits")[1][:5] == ["'=1+1", "'+cmd", "28", "", "1"]
    backlog = sheet(browser, "?by=team&csv=backlog")
    assert backlog[1] == ["'=1+1", "0", "0", "0", "1", "0", "1", "0", "2026-10-05T09:00:00Z", "2026-10-06T09:00:00Z"]
    hours = sheet(browser, "hours/?csv=hours")
    assert (len(hours), hours[10]) == (169, ["'=1+1", "Europe/London", "Monday", "09:00", "1", "1"])
    need = sheet(browser, "people-needed/?csv=people-needed")
    assert need[10] == ["'=1+1", "Europe/London", "300.0", "60", "Monday", "09:00", "1.0", "60", "1.0", "1"]
    absences = sheet(browser, "absences/?csv=absences")
    assert absences[1] == ["'+cmd", "2026-10-12", "2026-10-16", "Europe/London", "", "planned"]
    assert all(len(table[0]) == len(table[1]) for table in (waits, backlog, hours, need, absences))
    assert "Ask for csv=waits or csv=backlog" in browser.get("/console/staffing/?csv=all").text


def test_a_manager_sees_only_their_own_teams(world, busy):
    plan(world, "2026-10-12", "2026-10-16")
    far = world.browser(world.second_teams_manager)
    busy.count("2026-10-06 09:01")
    for address in [*PAGES, "/console/staffing/absences/", "/console/staffing/?by=person&csv=waits"]:
        shown = far.get(address)
        assert (shown.status_code, [name for name in ("General", "Payer", "reviewer1") if name in shown.text]) == (
            200,
            [],
        )
    for page in ("hours/?csv=hours", "people-needed/?days=7"):
        assert "not yours to see" in far.get(f"/console/staffing/{page}&team={busy.team.pk}").text
    assert far.get(f"/console/staffing/hours/?only=person:{world.reviewer.pk}").status_code == 400


@pytest.mark.slow
def test_no_staffing_page_reads_a_review_a_claim_or_a_decision_of_its_own(world, busy):
    def reads(address):
        with CaptureQueriesContext(connection) as queries:
            assert browser.get(address).status_code == 200
        tables = ('"reviews_review"', '"reviews_claim"', '"reviews_decision"')
        return sum(any(table in query["sql"] for table in tables) for query in queries)

    browser = world.browser(world.manager)
    assert {reads(address) for address in PAGES} == {reads("/account/")}


@pytest.mark.slow
def test_a_page_with_nothing_to_show_says_why(world, office):
    browser = world.browser(world.manager)
    assert all("The figures are being counted" in browser.get(address).text for address in PAGES)
    office.count("2026-10-01 09:00")
    assert "Nothing in this period" in browser.get("/console/staffing/hours/").text
    assert "nothing to go by yet" in browser.get("/console/staffing/people-needed/").text
    world.manager.teams.clear()
    assert all("You are in no team" in browser.get(address).text for address in PAGES)
