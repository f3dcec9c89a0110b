"""What the Django admin's pages share. Each change there goes through an operation, and so leaves a receipt."""
