"""Merehaven: reviews of what agents want to do, and the receipts that prove what happened."""
