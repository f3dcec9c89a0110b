"""Where Django looks for the app's models."""

from .bank.models import *  # noqa: F403
