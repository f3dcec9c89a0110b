"""The reviewer's and the manager's work: the queue, claims, drafts, deciding, escalation and the console."""
