"""The Celery application."""

from celery import Celery
from django.conf import settings
from kombu import Queue

from .environment import BUILT_IN_BROKER

app = Celery("merehaven")
app.config_from_object("django.conf:settings", namespace="CELERY")
# Celery prefers CELERY_BROKER_URL in the environment to its settings, and that may be a hosted agent's.
app.add_defaults(lambda: dict.fromkeys(["broker_read_url", "broker_write_url"], settings.CELERY_BROKER_URL))
# Declaring a queue of the built-in broker locks its table, and two at once deadlock. Migrating creates it instead.
app.add_defaults(
    lambda: {
        "task_queues": [
            Queue(settings.CELERY_TASK_DEFAULT_QUEUE, no_declare=settings.CELERY_BROKER_URL == BUILT_IN_BROKER)
        ]
    }
)
app.conf.imports = ["reviews.tasks"]
app.set_default()
