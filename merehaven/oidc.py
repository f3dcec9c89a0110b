"""The settings of single sign-on."""

from dataclasses import dataclass
from typing import Any

from reviews.accounts.groups import Grant, read_grants
from reviews.domain.errors import Invalid

from . import environment as env

APPS = ["allauth", "allauth.account", "allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
MIDDLEWARE = ["allauth.account.middleware.AccountMiddleware"]
_NEEDED = [f"MEREHAVEN_OIDC_{name}" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "GROUPS")]
_EXAMPLE = '{"reviewers": {"role": "reviewer", "teams": ["General"]}}'


@dataclass(frozen=True, kw_only=True)
class Oidc:
    name: str
    issuer: str
    groups_claim: str
    grants: dict[str, Grant]

    @classmethod
    def read(cls) -> "Oidc | None":
        missing = [name for name in _NEEDED if not env.text(name)]
        if missing == _NEEDED:
            return None
        if missing:
            raise Invalid(f"Single sign-on also needs {', '.join(missing)}.")
        try:
            grants = read_grants(env.text("MEREHAVEN_OIDC_GROUPS"))
        except ValueError as fault:
            raise Invalid(f"MEREHAVEN_OIDC_GROUPS must look like {_EXAMPLE}, but {fault}.") from None
        issuer = env.web_address("MEREHAVEN_OIDC_ISSUER", "https://login.example.com/realms/staff")
        # TLS is all that vouches for the provider's tokens.
        if issuer.scheme != "https" and issuer.hostname not in env.LOOPBACK:
            raise Invalid("MEREHAVEN_OIDC_ISSUER must start with https://, unless it is on this machine.")
        return cls(
            name=env.text("MEREHAVEN_OIDC_NAME", "single sign-on"),
            issuer=issuer.geturl().removesuffix("/.well-known/openid-configuration").rstrip("/"),
            groups_claim=env.text("MEREHAVEN_OIDC_GROUPS_CLAIM", "groups"),
            grants=grants,
        )

    @property
    def discovery_url(self) -> str:
        return f"{self.issuer}/.well-known/openid-configuration"

    def for_allauth(self) -> dict[str, Any]:
        app = {
            "provider_id": "sso",
            "name": self.name,
            "client_id": env.text("MEREHAVEN_OIDC_CLIENT_ID"),
            "secret": env.text("MEREHAVEN_OIDC_CLIENT_SECRET"),
            "settings": {
                "server_url": self.discovery_url,
                "oauth_pkce_enabled": True,
                "scope": sorted({"openid", *(env.words("MEREHAVEN_OIDC_SCOPES") or ["profile", "email"])}),
            },
        }
        return {"openid_connect": {"APPS": [app]}}
