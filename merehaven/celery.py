"""The Celery application."""

from celery import Celery
from django.conf import settings
from kombu.transport import TRANSPORT_ALIASES

TRANSPORT_ALIASES["database"] = "merehaven.broker:Transport"

app = Celery("merehaven")
app.config_from_object("django.conf:settings", namespace="CELERY")
# Celery prefers CELERY_BROKER_URL in the environment to its settings, and that may be a hosted agent's.
app.add_defaults(lambda: dict.fromkeys(["broker_read_url", "broker_write_url"], settings.CELERY_BROKER_URL))
app.conf.imports = ["reviews.tasks"]
app.set_default()
