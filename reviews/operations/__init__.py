"""The one way in for each change: check authority, change state and write the receipt, in one transaction.

Rows are locked in this order, and never against it: person, agent, thread, review. A thread's lock covers its pauses
and runs; a review's covers its claims and drafts. See `locks`.
"""
