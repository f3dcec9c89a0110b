"""Legal holds that are on. Releasing one deletes its row; the receipts keep the history."""

from uuid import uuid4

from django.db import models
from django.db.models.functions import Upper

from ..domain.content import NOBODY, Classified
from .person import Person


class LegalHold(models.Model):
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
