"""What runs inside the stack's own processes. The product has no switch for any of it."""
