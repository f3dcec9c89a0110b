"""The embedded stack: a private PostgreSQL, and the processes that `up` keeps running."""
