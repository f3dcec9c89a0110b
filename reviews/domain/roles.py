"""The five roles, and which of them may do what."""

from enum import StrEnum


class Role(StrEnum):
    REVIEWER = "reviewer"
    MANAGER = "manager"
    AUDITOR = "auditor"
    ADMIN = "admin"
    SERVICE = "service"


STAFF = frozenset(Role) - {Role.SERVICE}
DECIDERS = frozenset({Role.REVIEWER, Role.MANAGER})
MANAGERS = frozenset({Role.MANAGER})
AUDITORS = frozenset({Role.AUDITOR})
ADMINS = frozenset({Role.ADMIN})
SERVICES = frozenset({Role.SERVICE})
OVERSEERS = frozenset({Role.MANAGER, Role.AUDITOR, Role.ADMIN})
INTERVENERS = frozenset({Role.MANAGER, Role.ADMIN})
