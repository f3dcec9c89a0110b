"""The credit memo agent: a document that a reviewer edits."""
