"""Legal holds, and what an erasure keeps track of: the dry run before it, and what is left to delete after it."""

from uuid import uuid4

from django.db import models
from django.db.models.functions import Upper

from ..domain.content import NOBODY, Classified
from .person import Person
from .thread import Thread


class DryRun(models.Model):
    """A plan that the `erase` command has shown, so that its real run can be held to it."""

    classified = Classified(not_content=("code",))

    code = models.CharField(max_length=64, primary_key=True)
    """A digest under the secret key, so it says nothing of whose plan it was."""
    shown_at = models.DateTimeField()


class RemoteDeletion(models.Model):
    """An erased thread that its Agent Server still has. The row goes once the thread has been deleted there."""

    classified = Classified(not_content=("cause",))

    thread = models.OneToOneField(Thread, models.PROTECT, primary_key=True, related_name="+")
    seen_at = models.DateTimeField()
    """When the thread was last seen before its erasure. No dry run has shown what changed on the server after that."""
    tried_at = models.DateTimeField(null=True)
    cause = models.TextField(blank=True)
    """Why the latest try failed."""
    is_in_use = models.BooleanField(default=False)
    """Whether it holds more than was erased here, so that an admin must say whether it goes."""


class LegalHold(models.Model):
    """A legal hold that is on. Releasing it deletes its row; the receipts keep the history."""

    classified = Classified(content=("customer", "reason"), belongs_to=NOBODY)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    customer = models.CharField(max_length=200)
    reason = models.TextField()
    placed_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    placed_at = models.DateTimeField()

    class Meta:
        ordering = ["-placed_at"]
        verbose_name = "legal hold"
        verbose_name_plural = "erasure and legal holds"
        indexes = [models.Index(Upper("customer"), name="legal_hold_customer")]
