"""Accounts, for people and for services, and their API tokens."""

from functools import cached_property
from uuid import UUID, uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower

from ..domain.roles import DECIDERS, Role
from .fields import choices
from .team import Team


class People(BaseUserManager["Person"]):
    def get_by_natural_key(self, username: str | None) -> "Person":
        return self.get(username__iexact=username)


class Person(AbstractBaseUser):
    """Accounts are deactivated, never deleted: receipts name them by id."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    username = models.CharField("name", max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=16, choices=choices(Role))
    teams = models.ManyToManyField(Team, related_name="members", blank=True)
    is_active = models.BooleanField("active", default=True)
    is_away = models.BooleanField(default=False, editable=False)
    is_demo = models.BooleanField(default=False, editable=False)

    objects = People()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]
        verbose_name_plural = "people"
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="person_name_unique",
                violation_error_message="An account has this name already.",
            ),
            models.CheckConstraint(condition=models.Q(role__in=[role.value for role in Role]), name="known_role"),
        ]

    @cached_property
    def own_teams(self) -> list[Team]:
        return list(self.teams.all())

    @property
    def team_ids(self) -> list[UUID]:
        return [team.pk for team in self.own_teams]

    @property
    def can_decide(self) -> bool:
        return self.role in DECIDERS

    # What the Django admin asks. The role is the only source of permission.

    @property
    def is_staff(self) -> bool:
        return self.is_active and self.role == Role.ADMIN

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_staff


class Token(models.Model):
    """Only the hash is kept. A token is 256 random bits, so a fast hash is enough."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="tokens")
    hash = models.CharField(max_length=64, unique=True)
    hint = models.CharField("starts with", max_length=12)
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.hint}…"
