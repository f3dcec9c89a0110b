"""How much work arrives and when, how many people it needs, and who is away."""
