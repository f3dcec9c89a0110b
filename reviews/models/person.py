"""Accounts, for people and for services, and their API tokens."""

from functools import cached_property
from uuid import UUID, uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.crypto import salted_hmac

from ..domain.amounts import NumberStyle
from ..domain.content import Classified
from ..domain.roles import DECIDERS, Role
from .fields import choices
from .team import Team


class People(BaseUserManager["Person"]):
    def get_by_natural_key(self, username: str | None) -> "Person":
        return self.get(username__iexact=username)


class Person(AbstractBaseUser):
    """An account. It is deactivated, never deleted, because receipts name it by id."""

    classified = Classified(
        not_content=(
            "password",
            "username",
            "display_name",
            "time_zone",
            "email",
            "sso_subject",
            "logins_ended",
            "totp_secret",
            "totp_step",
            "recovery_hashes",
        )
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    username = models.CharField("name", max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    display_name = models.CharField(max_length=80, blank=True, db_default="", default="", editable=False)
    time_zone = models.CharField(max_length=64, blank=True, db_default="", default="", editable=False)
    """Empty for the installation's."""
    number_style = models.CharField(
        max_length=8,
        choices=choices(NumberStyle),
        db_default=NumberStyle.POINT.value,
        default=NumberStyle.POINT.value,
        editable=False,
    )
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=16, choices=choices(Role))
    teams = models.ManyToManyField(Team, related_name="members", blank=True)
    granted_agents = models.ManyToManyField("reviews.Agent", related_name="+", blank=True)
    """A service sees every thread of these agents, besides its own threads."""
    is_active = models.BooleanField("active", default=True)
    has_been_admin = models.BooleanField(default=False, editable=False)
    is_away = models.BooleanField(default=False, editable=False)
    is_demo = models.BooleanField(default=False, editable=False)
    is_sso = models.BooleanField("single sign-on", default=False, editable=False)
    sso_subject = models.TextField(blank=True, editable=False)
    """The provider's issuer and its id for them. Empty until their first sign-in there."""
    logins_ended = models.PositiveIntegerField(default=0, editable=False)
    """How often all of their logins have been ended. A login holds only while this stays the same."""
    link_issued_by = models.ForeignKey(
        "self", models.PROTECT, null=True, editable=False, related_name="+", db_index=False
    )
    """The admin who last issued a password link for this account."""
    link_issued_at = models.DateTimeField(null=True, editable=False)
    totp_secret = models.TextField(blank=True, editable=False)
    """Encrypted with the secret key."""
    totp_step = models.BigIntegerField(default=0, editable=False)
    """The time step of the last code accepted, so that none is accepted twice."""
    recovery_hashes = ArrayField(models.CharField(max_length=64), default=list, blank=True, editable=False)

    only_agents: frozenset[str] = frozenset()
    """The names of the agents to which this request's token is limited, if it is."""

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
            models.UniqueConstraint(fields=["sso_subject"], condition=~models.Q(sso_subject=""), name="one_subject"),
        ]

    @property
    def name(self) -> str:
        """What pages call them. Receipts and the API use the username, which they cannot change."""
        return self.display_name or self.username

    @cached_property
    def own_teams(self) -> list[Team]:
        return list(self.teams.all())

    @property
    def team_ids(self) -> list[UUID]:
        return [team.pk for team in self.own_teams]

    @property
    def can_decide(self) -> bool:
        return self.role in DECIDERS

    @property
    def has_password(self) -> bool:
        """Whether it is the kind of account that signs in with one, even if none has been set."""
        return not (self.is_sso or self.is_demo or self.role == Role.SERVICE)

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        state = f"{self.password} {self.logins_ended}"
        return salted_hmac("merehaven.login", state, secret=secret, algorithm="sha256").hexdigest()

    # What the Django admin asks. The role is the only source of permission.

    @property
    def is_staff(self) -> bool:
        return self.is_active and self.role == Role.ADMIN

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_staff


class Token(models.Model):
    """An API token. Only its hash is kept, and a fast hash is enough for 256 random bits."""

    classified = Classified(not_content=("hash", "hint", "only_agents"))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="tokens")
    hash = models.CharField(max_length=64, unique=True)
    hint = models.CharField("starts with", max_length=12)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(default=timezone.now)
    only_agents = ArrayField(models.CharField(max_length=200), default=list, blank=True)
    """Their names. Empty for a token that is not limited."""
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.hint}…"
