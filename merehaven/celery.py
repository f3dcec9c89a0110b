"""The Celery application."""

from celery import Celery

app = Celery("merehaven")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.imports = ["reviews.tasks"]
app.set_default()
