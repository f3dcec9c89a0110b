import pytest
from django.utils import timezone

from reviews.models import Agent, Dispatch, Person, Receipt
from reviews.notifications.send import send
from reviews.scheduler.staffing import count_staffing
from reviews.staffing.weekly_summary import send_weekly_summaries

from ..probing import set_team
from ..world import at_once


def ask_for_it(world, wanted="yes"):
    return world.browser(world.manager).post("/console/staffing/weekly-summary/", {"wanted": wanted}, follow=True)


def sent_by(office, moment):
    office.at(moment)
    count_staffing()
    return Dispatch.objects.filter(event="staffing.summary").count()


@pytest.fixture
def emailed(world, office, mailbox):
    Person.objects.filter(pk=world.manager.pk).update(email="manager1@bank.test")


def test_it_is_sent_once_by_several_schedulers_and_holds_only_figures(world, office, emailed, mailbox):
    ask_for_it(world)
    Agent.objects.update(title="Words of the agent")
    office.handle(office.arrives("2026-10-02 09:00"), claimed="2026-10-02 09:10", decided="2026-10-02 09:15")
    office.arrives("2026-10-04 22:59", subject="CUS-0000042")
    office.arrives("2026-10-04 23:00")  # Monday, in London.
    office.count("2026-10-05 05:00")
    at_once(*[lambda: send_weekly_summaries(now=timezone.now())] * 4)
    send(dispatch_id=Dispatch.objects.get().pk, now=timezone.now())
    (message,) = mailbox.received
    assert message["Subject"] == "[Merehaven] Staffing in the week of 28 September 2026"
    *lines, link = message.get_content().splitlines()
    assert lines == [
        "Staffing in the week of 28 September 2026",
        "",
        "General",
        "- Arrivals: 2",
        "- Decisions: 1",
        "- Within the deadline, with what is overdue now as late: 1 of 3 (33%)",
        "- Median wait for a first claim: 10 min",
        "- Median wait for a decision: 15 min",
        "- Waiting now: 2, of which 2 overdue",
        "- People needed in the busiest hour: 1",
        "",
        "Waits are in working time. You asked for this email, and can stop it on this page:",
        "",
    ]
    assert link.endswith("/console/staffing/")
    assert (
        "Arrivals"
        not in world.browser(world.admin).get(f"/admin/reviews/dispatch/{Dispatch.objects.get().pk}/change/").text
    )


@pytest.mark.slow
def test_it_goes_only_to_a_manager_who_asked_on_each_monday_morning_of_their_team(world, office, emailed):
    set_team(time_zone="America/New_York")
    assert sent_by(office, "2026-10-05 12:00") == 0
    ask_for_it(world)
    assert Receipt.objects.latest("sequence").summary == "Asked for the weekly summary"
    moments = ("2026-10-05 13:00", "2026-10-12 09:59", "2026-10-12 10:00", "2026-10-18 12:00", "2026-11-04 12:00")
    assert [sent_by(office, moment) for moment in moments] == [0, 0, 1, 1, 2]
    ask_for_it(world, "no")
    ask_for_it(world)
    assert sent_by(office, "2026-11-05 12:00") == 2
    ask_for_it(world, "no")
    assert sent_by(office, "2026-11-10 12:00") == 2


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"role": "reviewer"}, {"is_active": False}])
def test_it_stops_for_someone_who_is_no_longer_a_manager(world, office, emailed, change):
    ask_for_it(world)
    Person.objects.filter(pk=world.manager.pk).update(**change)
    assert sent_by(office, "2026-10-05 12:00") == 0


@pytest.mark.slow
def test_asking_with_no_address_is_refused(world, office, mailbox):
    assert "Your account has no email address" in ask_for_it(world).text
    assert sent_by(office, "2026-10-05 12:00") == 0
