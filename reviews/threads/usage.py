"""Adding up the tokens that hosted agents use."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import F

from ..models import ModelUsage


def record_usage(agent_id: UUID, tokens: Mapping[tuple[str, str], int]) -> None:
    """Add to the agent's totals. `tokens` is keyed by model and direction."""
    for (model, direction), count in tokens.items():
        row, _ = ModelUsage.objects.get_or_create(agent_id=agent_id, model=model, direction=direction)
        ModelUsage.objects.filter(pk=row.pk).update(tokens=F("tokens") + count)
