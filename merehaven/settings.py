"""Django's and Celery's settings. docs/reference/settings.md lists the ones that the environment can change."""

import os
import sys
import zoneinfo
from pathlib import Path
from urllib.parse import urlsplit

from reviews.domain.errors import Invalid
from reviews.domain.values import MAX_DEPTH

from . import environment as env
from . import mail, oidc
from .home import Home
from .keys import Keys

# Checkpoints must not be able to name arbitrary classes (CVE-2026-28277). LangGraph reads this on import.
os.environ["LANGGRAPH_STRICT_MSGPACK"] = "true"

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "templates").is_dir()
_FILES = _PACKAGE if _INSTALLED else _PACKAGE.parent

MEREHAVEN_HOME = Home.find()
MEREHAVEN_DEMO = env.flag("MEREHAVEN_DEMO")
MEREHAVEN_DEMO_HISTORY = not env.flag("MEREHAVEN_DEMO_WITHOUT_HISTORY")
MEREHAVEN_SANDBOX = ("merehaven.agents" if _INSTALLED else "agents") if MEREHAVEN_DEMO else ""
MEREHAVEN_CONFIG = env.configs()
MEREHAVEN_FROM_DOTENV = env.words(env.FROM_DOTENV)
MEREHAVEN_PYTHON = env.text("MEREHAVEN_PYTHON")
MEREHAVEN_RUNNER_USER = env.text("MEREHAVEN_RUNNER_USER")
MEREHAVEN_RUNNER_MEMORY_MB = env.number("MEREHAVEN_RUNNER_MEMORY_MB", 1024)
MEREHAVEN_SERVER_KEYS = env.server_keys()
MEREHAVEN_CLAIM_SECONDS = env.number("MEREHAVEN_CLAIM_SECONDS", 600)
MEREHAVEN_STEP_LIMIT = env.number("MEREHAVEN_STEP_LIMIT", 0) if env.text("MEREHAVEN_STEP_LIMIT") else None
MEREHAVEN_TIME_LIMIT_SECONDS = env.number("MEREHAVEN_TIME_LIMIT_SECONDS", 300)
MEREHAVEN_RUNS_AT_ONCE = env.number("MEREHAVEN_RUNS_AT_ONCE", 500, most=10_000)
MEREHAVEN_REQUEST_GRACE_SECONDS = env.number("MEREHAVEN_REQUEST_GRACE_SECONDS", 300, most=31_536_000)
MEREHAVEN_WORKER_THREADS = env.number("MEREHAVEN_WORKER_THREADS", 4)
MEREHAVEN_WEB_PROCESSES = env.number("MEREHAVEN_WEB_PROCESSES", 2)
MEREHAVEN_SELF_PUBLISH = env.flag("MEREHAVEN_SELF_PUBLISH")
MEREHAVEN_CHECKPOINT_DAYS = min(env.number("MEREHAVEN_CHECKPOINT_DAYS", 90), 365_000)
MEREHAVEN_RECEIPT_DAYS = min(env.number("MEREHAVEN_RECEIPT_DAYS", 2557), 365_000)
MEREHAVEN_URL = env.public_url()
MEREHAVEN_ALLOWED_TYPES = [tuple(name.rsplit(".", 1)) for name in env.words("MEREHAVEN_ALLOWED_TYPES")]
MEREHAVEN_KEYS = Keys.checked(MEREHAVEN_HOME)
MEREHAVEN_HEADS_FOLDER = env.text("MEREHAVEN_HEADS_FOLDER")
MEREHAVEN_LOG_CHECK_SECONDS = env.number("MEREHAVEN_LOG_CHECK_SECONDS", 3600)
MEREHAVEN_OIDC = oidc.Oidc.read()
MEREHAVEN_REQUIRE_TOTP = env.flag("MEREHAVEN_REQUIRE_TOTP")
MEREHAVEN_LOCKOUT_TRIES = env.number("MEREHAVEN_LOCKOUT_TRIES", 5)
MEREHAVEN_LOCKOUT_MINUTES = env.number("MEREHAVEN_LOCKOUT_MINUTES", 15, most=525_600)
MEREHAVEN_IDLE_MINUTES = env.number("MEREHAVEN_IDLE_MINUTES", 30, most=720)
MEREHAVEN_TOKEN_DAYS = env.number("MEREHAVEN_TOKEN_DAYS", 365, most=3650)
MEREHAVEN_SSO_TOKEN_HOURS = env.number("MEREHAVEN_SSO_TOKEN_HOURS", 24, most=720)
MEREHAVEN_MAX_DEPTH = env.number("MEREHAVEN_MAX_DEPTH", MAX_DEPTH, most=MAX_DEPTH)
MEREHAVEN_MAX_PAGE_SIZE = env.number("MEREHAVEN_MAX_PAGE_SIZE", 200)
MEREHAVEN_REQUESTS_PER_MINUTE = env.number("MEREHAVEN_REQUESTS_PER_MINUTE", 30_000)
MEREHAVEN_SIGN_INS_PER_MINUTE = env.number("MEREHAVEN_SIGN_INS_PER_MINUTE", 300)
MEREHAVEN_METRICS_TOKEN = env.secret("MEREHAVEN_METRICS_TOKEN", shortest=16)
MEREHAVEN_TRACES_URL = env.traces_url()

DEBUG = False
SECRET_KEY = env.secret("MEREHAVEN_SECRET_KEY", shortest=32) or MEREHAVEN_HOME.secrets.django_key
SECRET_KEY_FALLBACKS = env.words("MEREHAVEN_OLD_SECRET_KEYS")
_PUBLIC = urlsplit(MEREHAVEN_URL)
_OTHER_HOSTS = [] if MEREHAVEN_DEMO else [_PUBLIC.hostname, *env.words("MEREHAVEN_HOSTS")]
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *_OTHER_HOSTS]

# An https address means that a proxy ends TLS in front of us.
_HAS_TLS = _PUBLIC.scheme == "https" and not MEREHAVEN_DEMO
MEREHAVEN_PROXIES = env.number("MEREHAVEN_PROXIES", int(_HAS_TLS), least=0)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _HAS_TLS else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _HAS_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _HAS_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60 if _HAS_TLS else 0
SECURE_SSL_HOST = _PUBLIC.netloc
CSRF_TRUSTED_ORIGINS = [MEREHAVEN_URL] if _HAS_TLS else []

ROOT_URLCONF = "merehaven.urls"
DATA_UPLOAD_MAX_MEMORY_SIZE = env.number("MEREHAVEN_MAX_BODY_BYTES", 1_000_000)
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5_000

INSTALLED_APPS = [
    "merehaven",
    "reviews",
    *([MEREHAVEN_SANDBOX] if MEREHAVEN_SANDBOX else []),
    "reviews.admin.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "pgtrigger",
    "rest_framework",
    "template_partials",
    *(oidc.APPS if MEREHAVEN_OIDC else []),
]

MIDDLEWARE = [
    "reviews.monitoring.views.monitors",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "reviews.web.middleware.RequestLogging",
    "csp.middleware.CSPMiddleware",
    "reviews.web.middleware.no_store",
    "reviews.web.middleware.bounded_bodies",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviews.accounts.views.sessions.SessionChecks",
    "reviews.accounts.views.sessions.OwnFormats",
    "reviews.judge.views.seen.noting_scores_seen",
    "reviews.web.middleware.Refusals",
    *(oidc.MIDDLEWARE if MEREHAVEN_OIDC else []),
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_FILES / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviews.web.navigation.navigation",
            ],
            "builtins": ["template_partials.templatetags.partials", "reviews.web.tags"],
        },
    }
]

_DATABASE = env.database(MEREHAVEN_HOME)
_POOL = {
    "min_size": 1,
    "max_size": 12 + 8 * MEREHAVEN_WORKER_THREADS,
    "max_idle": 60,
    "timeout": 10,
    "reconnect_timeout": 5,
}
DATABASES = {
    "default": _DATABASE
    | {
        "CONN_MAX_AGE": 0,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"connect_timeout": 10} | _DATABASE.get("OPTIONS", {}) | {"pool": _POOL},
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "reviews.Person"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
PASSWORD_RESET_TIMEOUT = 60 * 60
SOCIALACCOUNT_ADAPTER = "reviews.accounts.views.sso.Adapter"
SOCIALACCOUNT_PROVIDERS = MEREHAVEN_OIDC.for_allauth() if MEREHAVEN_OIDC else {}
# Browsers share cookies between ports, so two installations on one machine need different names.
SESSION_COOKIE_NAME = "merehaven-demo" if MEREHAVEN_DEMO else "merehaven"
SESSION_COOKIE_AGE = 12 * 60 * 60
CSRF_FAILURE_VIEW = "reviews.web.errors.csrf_failure"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

LANGUAGE_CODE = "en-gb"
USE_I18N = False
FORMAT_MODULE_PATH = "merehaven.formats"
TIME_ZONE = env.text("MEREHAVEN_TIME_ZONE", "Europe/London")
try:
    zoneinfo.ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise Invalid(f"MEREHAVEN_TIME_ZONE must be a zone such as Europe/London, and not “{TIME_ZONE}”.") from None

STATIC_URL = "/static/"
STATICFILES_DIRS = [_FILES / "static"]
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["reviews.api.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["reviews.api.parsing.StrictJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "reviews.api.problems.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Merehaven",
    "DESCRIPTION": "Start threads, decide reviews and read receipts.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "POSTPROCESSING_HOOKS": [],
}

CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT_OPTIONS, CELERY_BROKER_USE_SSL = env.broker()
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "merehaven"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# A message only says that work is waiting, so take them all at once. With a limit, the threads pool waits up to
# two seconds to acknowledge each batch.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0

_LOG_FORMAT = env.choice("MEREHAVEN_LOG_FORMAT", *(("text", "json") if sys.stderr.isatty() else ("json", "text")))
_LOG_LEVEL = env.choice("MEREHAVEN_LOG_LEVEL", "info", "warning", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "merehaven.logs.formatter", "as_json": _LOG_FORMAT == "json"}},
    "filters": {"has_a_cause": {"()": "merehaven.logs.HasACause"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line", "level": _LOG_LEVEL}},
    # Libraries stay at warnings whatever the setting: below that they log addresses and payloads.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "merehaven": {"level": _LOG_LEVEL},
        "reviews": {"level": _LOG_LEVEL},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR", "filters": ["has_a_cause"]},
        "psycopg.pool": {"level": "ERROR"},
    },
}

# Last, so that it knows every setting that an email backend's own may not replace.
_MAIL = mail.read(taken=set(globals()))
MEREHAVEN_SENDS_EMAIL = _MAIL.is_on
MEREHAVEN_EMAIL_SECRETS = _MAIL.secrets
globals().update(_MAIL.django_settings)
