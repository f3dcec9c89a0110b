"""The Django admin. Every change goes through an operation, and so leaves a receipt."""
