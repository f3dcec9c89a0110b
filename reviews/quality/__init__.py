"""How well agents do: the dashboard, exports of overrides, and evaluation."""
