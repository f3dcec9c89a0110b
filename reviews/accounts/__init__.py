"""People, teams, signing in and API tokens."""
