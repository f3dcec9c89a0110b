"""Where events are sent outside the app, and each message on its way there."""

import base64
import secrets
from datetime import datetime
from enum import StrEnum
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models

from ..domain.content import Classified
from .fields import choices
from .person import Person
from .team import Team


class AddressKind(StrEnum):
    EMAIL = "email"
    WEBHOOK = "webhook"
    SLACK = "slack"
    TEAMS = "teams"


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class Address(models.Model):
    classified = Classified(not_content=("name", "target", "secret", "old_secrets", "events"))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=80, unique=True)
    kind = models.CharField(max_length=16, choices=choices(AddressKind))
    target = models.CharField("send to", max_length=2000)
    """A chat webhook's URL is itself a secret, so it stays out of receipts and logs."""
    secret = models.CharField("signing secret", max_length=100, default=new_secret, editable=False)
    old_secrets = ArrayField(models.CharField(max_length=100), default=list, editable=False)
    old_secrets_until = models.DateTimeField(null=True, editable=False)
    events = ArrayField(models.CharField(max_length=32))
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="+")
    service = models.ForeignKey(Person, models.PROTECT, null=True, blank=True, related_name="+")
    """Set for a service's own webhook, which hears only of that service's requests."""
    is_active = models.BooleanField("active", default=True)
    wait_from = models.DateTimeField(null=True, editable=False)
    wait_until = models.DateTimeField(null=True, editable=False)
    """Its receiver has asked to be sent nothing in this span. A clock set back to before the span ends the wait."""

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "addresses"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/admin/reviews/address/{self.pk}/change/"

    def signing_secrets(self, now: datetime) -> list[str]:
        """Its secret, and the ones that this replaced while their overlap lasts."""
        if self.old_secrets_until and now < self.old_secrets_until:
            return [self.secret, *self.old_secrets]
        return [self.secret]


class Dispatch(models.Model):
    """One message to an address, or to a person by email. It commits with the change that it tells of."""

    classified = Classified(not_content=("email", "event", "text", "body", "path", "ids", "attempts", "cause"))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    address = models.ForeignKey(Address, models.PROTECT, null=True, related_name="+")
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    email = models.EmailField(blank=True)
    """Where it must go even if the person's address has changed since. Empty for their present one."""
    event = models.CharField(max_length=32)
    text = models.TextField()
    body = models.TextField(blank=True, db_default="", default="", editable=False)
    """What an email says after its text. No page shows it, since it is for its recipient alone."""
    path = models.CharField(max_length=200)
    ids = models.JSONField(default=dict)
    created_at = models.DateTimeField("created", db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    send_at = models.DateTimeField(null=True)
    """None once it has been sent or given up on."""
    sent_at = models.DateTimeField(null=True)
    cause = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = "outgoing message"
        indexes = [
            models.Index(fields=["send_at"], condition=models.Q(send_at__isnull=False), name="dispatch_due"),
            models.Index(fields=["created_at"], condition=~models.Q(cause=""), name="dispatch_failing"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(address=None, person__isnull=False) | models.Q(address__isnull=False, person=None),
                name="dispatch_has_one_recipient",
            )
        ]

    def __str__(self) -> str:
        return self.text
