"""The audit log: sealing, checking, searching and exporting its receipts."""
