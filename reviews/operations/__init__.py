"""The one way in for each change: check authority, change state and write the receipt, in one transaction.

Locks are taken in this order, and never against it: the controls or erasure, person, draft policy, thread, review,
agent, spend. Several reviews are locked in the order of their numbers. A thread's lock covers its pauses and runs; a
review's covers its claims and drafts. See `locks`.
"""
