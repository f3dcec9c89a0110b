"""Making a review out of a proposal: its team, its deadline, and who may decide it."""
