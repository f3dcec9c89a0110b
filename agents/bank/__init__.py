"""The sandbox bank: real tables, a double-entry ledger, and the calls that agents may make."""
