"""A real OpenID Connect provider on loopback: Glewlwyd, as Debian packages it."""

import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from .servers import Server, program

CLIENT_SECRET, PASSWORD = "a-secret-for-the-client", "a password at the provider"
_TABLES = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
_MODULES = {"user": "user", "client": "client", "user_auth_scheme": "scheme", "plugin": "plugin"}
_PROPERTIES = {"groups": {"multiple": True, "read": True, "write": True}, "login": {"read": True, "write": True}}


class Provider:
    def __init__(self, api):
        self._api, self.url = api, str(api.base_url).removesuffix("/api/")
        self.issuer = f"{self.url}/api/oidc"

    def call(self, method, path, body):
        reply = self._api.request(method, path, json=body)
        assert reply.is_success, (path, reply.status_code, reply.text)

    def set_person(self, username, *groups, login=None):
        """`login` is the name that Merehaven is told."""
        person = {"username": username, "login": login or username, "email": f"{username}@bank.test", "groups": groups}
        person |= {"password": PASSWORD, "scope": ["openid", "g_profile"], "enabled": True}
        is_known = self._api.get(f"user/{username}").is_success
        self.call(*(("PUT", f"user/{username}") if is_known else ("POST", "user/")), person)

    def sign_in(self, page, username):
        """As its own sign-in page does, giving this browser its cookie and Merehaven consent."""
        page.context.clear_cookies()
        assert page.request.post(f"{self.url}/api/auth/", data={"username": username, "password": PASSWORD}).ok
        assert page.request.put(f"{self.url}/api/auth/grant/merehaven/", data={"scope": "openid"}).ok


def _openid_connect(issuer):
    key = rsa.generate_private_key(65537, 2048)
    claims = [("groups", "groups"), ("preferred_username", "login")]
    return {
        "iss": issuer,
        "jwt-type": "rsa",
        "jwt-key-size": "256",
        "key": key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode(),
        "cert": key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode(),
        "auth-type-code-enabled": True,
        "auth-type-refresh-enabled": True,
        "access-token-duration": 600,
        "refresh-token-duration": 600,
        "code-duration": 600,
        "introspection-revocation-allowed": True,
        "pkce-allowed": True,
        "pkce-required": True,
        "subject-type": "public",
        "email-claim": "mandatory",
        "allowed-scope": ["openid"],
        "claims": [
            {"name": name, "user-property": source, "type": "string", "mandatory": True} for name, source in claims
        ],
    }


@contextmanager
def provider(*, redirect_uri):
    command = program("glewlwyd")
    with Server() as server:
        url, file = f"http://127.0.0.1:{server.port}", server.write("glewlwyd.db", "")
        with closing(sqlite3.connect(file)) as database, database:
            database.executescript(_TABLES.read_text())
            users = json.dumps({"use-glewlwyd-connection": True, "pbkdf2-iterations": 1000, "data-format": _PROPERTIES})
            database.execute("UPDATE g_user_module_instance SET gumi_parameters = ?", [users])
        config = f"""port={server.port}; bind_address="127.0.0.1"; external_url="{url}"; login_url="login.html";
            api_prefix="api"; log_mode="console"; log_level="WARNING"; cookie_secure=0; hash_algorithm="SHA512";
            session_key="provider"; session_expiration=3600; admin_scope="g_admin"; profile_scope="g_profile";
            database={{type="sqlite3"; path="{file}";}};"""
        config += "".join(f'{kind}_module_path="/usr/lib/glewlwyd/{folder}";' for kind, folder in _MODULES.items())
        server.start(command, "-c", server.write("glewlwyd.conf", config))
        with httpx.Client(base_url=f"{url}/api/", trust_env=False, timeout=60) as api:
            made = Provider(api)
            made.call("POST", "auth/", {"username": "admin", "password": "password"})  # The documented first account.
            plugin = {
                "module": "oidc",
                "name": "oidc",
                "display_name": "OIDC",
                "parameters": _openid_connect(made.issuer),
            }
            made.call("POST", "mod/plugin/", plugin)
            client = {"client_id": "merehaven", "name": "Merehaven", "confidential": True, "enabled": True, "scope": []}
            client |= {"client_secret": CLIENT_SECRET, "redirect_uri": [redirect_uri], "authorization_type": ["code"]}
            made.call("POST", "client/", client | {"token_endpoint_auth_method": ["client_secret_post"]})
            made.server = server
            yield made
