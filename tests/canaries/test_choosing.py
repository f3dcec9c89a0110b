import json
from pathlib import Path
from typing import TypedDict

import pytest
from django.utils import timezone
from langgraph.graph import START, StateGraph

from reviews.batches.start import start_batch
from reviews.connections.versions import mark_the_rest_unavailable
from reviews.domain.errors import Invalid, NotAllowed
from reviews.erasure.customers import Customer
from reviews.erasure.dry_run import plan_erasure
from reviews.erasure.erase import erase
from reviews.erasure.plans import ErasureRequest
from reviews.models import CanaryThread, Details, Pilot, Precedence, Thread
from reviews.releases import choosing
from reviews.releases.choosing import place_of
from reviews.releases.pilots import MOST_PILOTS, add_pilots, remove_pilot
from reviews.releases.roll_back import roll_back
from reviews.runtime import catalog, leases
from reviews.runtime.configfiles import read_projects
from reviews.threads.start import ThreadRequest, add_input


def test_places_are_even_and_the_same_however_a_subject_is_typed():
    places = [place_of(f"CUS-{number}", agent_name="a", candidate_name="2") for number in range(10_000)]
    for percent in (5, 25, 50):
        assert sum(place < percent for place in places) / 100 == pytest.approx(percent, abs=1.2)
    assert place_of(" cus-7 ", agent_name="a", candidate_name="2") == places[7]
    assert place_of("CUS-7", agent_name="a", candidate_name="3") != places[7]


def test_a_deployed_version_gets_nothing_until_a_canary_starts(payables):
    assert payables.on_candidate().version == "1"
    assert not CanaryThread.objects.exists()


def test_each_step_widens_the_subjects_that_get_the_candidate(payables):
    subjects = [payables.subject(*places) for places in ((0, 5), (5, 25), (25, 50), (50, 100))]
    for percent, expected in ((5, "2111"), (25, "2211"), (50, "2221"), (100, "2222")):
        payables.step(percent)
        assert "".join(payables.start(subject=each, run=False).version for each in subjects) == expected


def test_threads_with_no_subject_are_shared_out_too(payables):
    payables.step(5, 25, 50)
    assert {payables.start(run=False).version for _ in range(25)} == {"1", "2"}


def test_a_thread_stays_on_its_version_through_a_rollback_and_a_release(world, payables):
    canary = payables.step(5)
    old, new = payables.on_stable(1), payables.on_candidate(2)
    roll_back(canary_id=canary.pk, message="Odd wording", by=world.manager, now=timezone.now())
    assert payables.on_candidate(run=False).version == "1"
    payables.decide(new, "approve")
    payables.step(5, 25, 50, 100, None)
    payables.decide(old, "approve")
    payables.decide(payables.on_stable(3), "approve")
    assert payables.paid == [("2", 2), ("1", 1), ("2", 3)]
    assert (
        add_input(thread_id=old.pk, value={"messages": ["More"]}, by=world.service, now=timezone.now()).version == "1"
    )


def test_a_batchs_threads_that_have_not_begun_are_spared_a_rolled_back_candidate(world, payables):
    canary = payables.step(5)
    rows = [ThreadRequest(input={"messages": ["7"]}, subject=payables.subject(0, 5), idempotency_key="row")]
    list(start_batch(payables.agent, rows, name="Monday", now=timezone.now()))
    assert Thread.objects.get().version == "2"
    roll_back(canary_id=canary.pk, message="Odd wording", by=world.admin, now=timezone.now())
    world.work()
    payables.decide(world.work(Thread.objects.get()), "approve")
    assert payables.paid == [("1", 7)]
    assert not CanaryThread.objects.exists()


def test_input_that_only_the_stable_version_takes_goes_to_it_and_counts_against_the_candidate(world, payables):
    class Other(TypedDict):
        note: int

    world.host(
        "payables", StateGraph(Other).add_node("read", lambda state: {}).add_edge(START, "read").compile(), version="2"
    )
    payables.step(5)
    thread = world.start("payables", {"messages": ["4"], "note": "text"}, subject=payables.subject(0, 5), run=False)
    assert not CanaryThread.objects.get().has_failed, "or a batch's refusals would count before its other rows have run"
    payables.decide(world.work(thread), "reject")
    entry = CanaryThread.objects.get()
    assert (entry.thread.version, entry.is_candidate, entry.has_failed, entry.overridden) == ("1", True, True, None)


def test_a_candidate_that_is_not_deployed_gets_no_threads(payables):
    payables.step(5)
    mark_the_rest_unavailable(["payables"])
    assert payables.on_candidate(run=False).version == "1"


def test_a_worker_leaves_another_workers_version_alone(payables):
    payables.step(5)
    ours, _ = payables.on_stable(run=False), payables.on_candidate(run=False)
    del catalog._added["payables@2"]
    taken, _ = leases.take_due(payables.agent, Precedence.SINGLE, most=8, now=timezone.now())
    for lease in taken:
        leases.release(lease)
    assert [lease.thread_id for lease in taken] == [ours.pk]
    del catalog._added["payables"]
    assert leases.take_due(payables.agent, Precedence.SINGLE, most=8, now=timezone.now())[0] == []


def test_pilots_get_the_candidate_whatever_their_place(world, payables):
    canary = payables.step(5)
    subject = payables.subject(50, 100)
    named = {"subjects": [subject.lower(), subject], "requesters": [world.other_reviewer]}
    with pytest.raises(NotAllowed):
        add_pilots(canary_id=canary.pk, **named, by=world.manager, now=timezone.now())
    add_pilots(canary_id=canary.pk, **named, by=world.admin, now=timezone.now())
    assert Pilot.objects.count() == 2
    assert payables.start(subject=subject, run=False).version == "2"
    assert payables.on_stable(requested_by=world.other_reviewer, run=False).version == "2"
    assert payables.on_stable(requested_by=world.reviewer, run=False).version == "1"
    remove_pilot(canary_id=canary.pk, pilot_id=Pilot.objects.get(requester=None).pk, by=world.admin, now=timezone.now())
    assert payables.start(subject=subject, run=False).version == "1"


def test_pilots_cannot_stand_in_for_a_step_up(world, payables, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_PILOT_THREADS", 2)
    add_pilots(canary_id=payables.step(5).pk, requesters=[world.reviewer], by=world.admin, now=timezone.now())
    assert [payables.on_stable(requested_by=world.reviewer, run=False).version for _ in range(3)] == ["2", "2", "1"]


def test_too_many_pilots_are_refused_whole(world, payables):
    subjects = [f"CUS-{number}" for number in range(MOST_PILOTS + 1)]
    with pytest.raises(Invalid, match="50 pilots at most"):
        add_pilots(canary_id=payables.step(5).pk, subjects=subjects, by=world.admin, now=timezone.now())
    assert not Pilot.objects.exists()


def test_erasing_a_customer_removes_them_as_a_pilot_and_leaves_the_others(world, payables):
    add_pilots(canary_id=payables.step(5).pk, subjects=["CUS-4242", "CUS-5353"], by=world.admin, now=timezone.now())
    request = ErasureRequest(customer=Customer("CUS-4242"))
    shown = [plan_erasure(request=request, by=world.admin).code]
    erase(request=request, reason="Case 1", shown=shown, by=world.admin, now=timezone.now())
    assert [pilot.subject for pilot in Pilot.objects.all()] == ["CUS-5353"]
    stored = b"".join(bytes(each.body) for each in Details.objects.all())
    assert b"CUS-5353" in stored
    assert b"CUS-4242" not in stored


def project(folder, ours=None):
    folder.mkdir()
    (folder / "langgraph.json").write_text(json.dumps({"graphs": {"payables": "./agent.py:graph"}}))
    if ours:
        (folder / "merehaven.json").write_text(ours)
    return str(folder)


@pytest.mark.parametrize(("written", "name"), [('"2.10"', "2.10"), ("2", "2"), ('" b "', "b")])
def test_two_projects_may_share_a_graph_if_one_names_a_version(tmp_path: Path, written, name):
    paths = [project(tmp_path / "old"), project(tmp_path / "new", f'{{"version": {written}}}')]
    assert [each.graphs[0].key for each in read_projects(paths, "")] == ["payables", f"payables@{name}"]


@pytest.mark.parametrize("written", ["2.10", "true", '""', "null", '"a\\nb"', f'"{"x" * 41}"'])
def test_a_version_that_is_no_name_is_refused(tmp_path, written):
    with pytest.raises(Invalid, match="version is wrong: it must be text of 1 to 40"):
        read_projects([project(tmp_path / "new", f'{{"version": {written}}}')], "")


def test_a_clash_of_graphs_says_how_to_make_them_versions(tmp_path):
    with pytest.raises(Invalid, match=r'give each its own "version" in merehaven\.json'):
        read_projects([project(tmp_path / "old"), project(tmp_path / "new", '{"version": "1"}')], "")


def test_a_version_under_an_agent_is_sent_to_the_top_of_the_file(tmp_path):
    with pytest.raises(Invalid, match="“version” belongs at the top"):
        read_projects([project(tmp_path / "new", '{"agents": {"payables": {"version": "2"}}}')], "")
