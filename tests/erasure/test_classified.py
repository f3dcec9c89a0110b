"""Every field says whether it holds content, so that erasure, probes and search cannot miss a new one."""

import inspect
from pathlib import Path
from typing import get_args

import pytest
from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.test.utils import isolate_apps
from pydantic import BaseModel

from reviews.domain.content import Classified, classified_of
from reviews.domain.probe_cases import ProbeContent
from reviews.domain.proposals import Evidence, Flag, Proposal
from reviews.domain.snapshots import Snapshot, blank_snapshot
from reviews.models import ProbeCase, Receipt, Review, Thread
from reviews.models.content import erased_values, owner_of
from reviews.oversight.planting import disguised, personal_details
from reviews.routing.search import searchable

ROOT = Path(__file__).parents[2]
HOLD_NO_WORDS = (models.BooleanField, models.DateTimeField, models.UUIDField, models.AutoField)
BELONGS_TO = (
    'belongs_to="…": the lookup from a row to its Thread, Review, ProbeCase or Receipt, such as "review" or '
    '"claim__review", or NOBODY if it has none'
)


def is_classified_by_its_type(field):
    field = getattr(field, "base_field", field)
    return field.is_relation or bool(field.choices) or isinstance(field, HOLD_NO_WORDS)


def where(model):
    return f"{model.__name__} in {Path(inspect.getfile(model)).relative_to(ROOT)}"


def naming_faults(model, fields, needed):
    classified = classified_of(model)
    named = [*classified.content, *classified.not_content, *classified.schemas]
    faults = [f'Take "{name}" out of `classified`: it is not a field.' for name in named if name not in fields]
    faults += [f'"{name}" is in `classified` twice.' for name in set(named) if named.count(name) > 1]
    if missing := tuple(name for name in needed if name not in named):
        names = ", ".join(f'"{name}"' for name in missing)
        if hasattr(model, "classified"):
            advice = f"Add {names} to `not_content=(…)` in its `classified`."
        else:
            annotation = ": ClassVar[Classified]" if issubclass(model, BaseModel) else ""
            advice = (
                "Import Classified from reviews/domain/content.py, and start the class with\n"
                f"    classified{annotation} = Classified(not_content=({names},))"
            )
        faults.append(
            f"{advice}\nBut a field that can hold anything about a customer, such as an agent's words or a note that "
            "someone typed, goes in `content=(…)` instead. No migration is needed."
        )
    return faults


def table_faults(model):
    fields = {field.name: field for field in model._meta.concrete_fields}
    faults = naming_faults(model, fields, [name for name in fields if not is_classified_by_its_type(fields[name])])
    classified = classified_of(model)
    if faults or not classified.content:
        return faults
    try:
        if owner_of(model) not in (Thread, Review, ProbeCase, Receipt, None):
            faults.append(f"Correct {BELONGS_TO}.")
    except FieldDoesNotExist:
        faults.append(f"It has content, so its `classified` needs {BELONGS_TO}.")
    for name, value in erased_values(model).items():
        if value is None and not (fields[name].null or classified.deletes_row):
            faults.append(f'Erasure cannot empty "{name}". Add erased_as={{"{name}": …}} or deletes_row=True.')
    return faults


def test_every_field_of_every_table_is_classified():
    tables = apps.get_app_config("reviews").get_models()
    if faults := [f"{where(model)}: {fault}" for model in tables for fault in table_faults(model)]:
        pytest.fail("\n\n".join(faults), pytrace=False)


def parts_of(annotation):
    """The pydantic models that a type holds, and those in their content fields."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        inner = [fields[name].annotation for name in classified_of(annotation).content if name in fields]
        return {annotation}.union(*map(parts_of, inner))
    return set().union(*map(parts_of, get_args(annotation)))


def test_every_field_of_a_snapshot_is_classified():
    parts = parts_of(Snapshot) | parts_of(ProbeContent)
    assert Flag in parts
    found = [(part, naming_faults(part, part.model_fields, part.model_fields)) for part in parts]
    if faults := [f"{where(part)}: {fault}" for part, faults in found for fault in faults]:
        pytest.fail("\n\n".join(faults), pytrace=False)


@isolate_apps("reviews")
@pytest.mark.parametrize(
    ("declared", "advice"),
    [
        (None, 'classified = Classified(not_content=("note",))'),
        (Classified(), 'Add "note" to `not_content=(…)`'),
        (Classified(content=("note",)), "needs belongs_to="),
        (Classified(not_content=("note", "gone")), 'Take "gone" out'),
    ],
)
def test_the_failure_says_what_to_write(declared, advice):
    class Memo(models.Model):
        note = models.TextField()
        written_at = models.DateTimeField()

        class Meta:
            app_label = "reviews"

    if declared:
        Memo.classified = declared
    (fault,) = table_faults(Memo)
    assert advice in fault


def test_probes_and_search_reach_every_content_field():
    said = "ada@bank.test"
    texts = {name: said for name, field in Proposal.model_fields.items() if field.annotation is str}
    for name in [name for name in texts if name in Proposal.classified.content]:
        proposal = Proposal(**{"title": "Pay", "allowed": ["approve"], name: said})
        assert personal_details(ProbeContent(proposal=proposal)) == [said], name
        assert "ada" in searchable(blank_snapshot("").model_copy(update={"proposal": proposal})).split(), name

    evidence = Evidence(title="Record", version=said, flags=[Flag(text=said)])
    proposal = Proposal(title="Pay", allowed=["approve"], evidence=[evidence], response_schema={"enum": [said]})
    assert said not in str(disguised(ProbeContent(proposal=proposal), {said: "eve@bank.test"}).as_json())
