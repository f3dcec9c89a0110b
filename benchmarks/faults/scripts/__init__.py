"""What each agent is asked, and how its reviewers answer."""
