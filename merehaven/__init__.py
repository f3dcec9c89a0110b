"""Wiring: settings, routes, Celery, the command line and the embedded stack."""
