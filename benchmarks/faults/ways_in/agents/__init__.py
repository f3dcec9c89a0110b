"""What an adopter would write. Only the service imports anything of Merehaven's, and that is the client."""
