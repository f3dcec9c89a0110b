"""Changes to admins' accounts that wait for a second admin."""

from enum import StrEnum
from uuid import uuid4

from django.db import models

from ..domain.content import Classified
from .fields import choices
from .person import Person


class AccountChange(StrEnum):
    MAKE_ADMIN = "make_admin"
    PASSWORD_LINK = "password_link"
    REMOVE_AUTHENTICATOR = "remove_authenticator"
    CHANGE_EMAIL = "change_email"


class AccountRequest(models.Model):
    """A waiting change. Confirming or withdrawing it deletes its row; the receipts keep the history."""

    classified = Classified(not_content=("email",))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    change = models.CharField(max_length=24, choices=choices(AccountChange))
    email = models.EmailField(blank=True)
    """The new address, if that is the change."""
    requested_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    requested_at = models.DateTimeField()

    class Meta:
        ordering = ["requested_at"]
        constraints = [models.UniqueConstraint(fields=["person", "change"], name="one_request_for_each_change")]

    def __str__(self) -> str:
        return {
            AccountChange.MAKE_ADMIN: f"make {self.person} an admin",
            AccountChange.PASSWORD_LINK: f"issue a password link for {self.person}",
            AccountChange.REMOVE_AUTHENTICATOR: f"remove the authenticator of {self.person}",
            AccountChange.CHANGE_EMAIL: f"change the email address of {self.person}",
        }[AccountChange(self.change)]
