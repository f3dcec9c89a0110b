"""What the scheduler does as time passes."""
