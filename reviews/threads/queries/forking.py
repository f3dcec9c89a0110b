"""Where a thread may be forked."""

from ...domain.threads import Checkpoint
from ...models import Decision, Thread
from ...runtime.agents import runtime_for


def why_not_fork(thread: Thread, checkpoint: Checkpoint) -> str:
    if not thread.agent.safe_to_replay:
        return f"{thread.agent} is not marked as safe to replay."
    if thread.pruned_at:
        return "This thread’s checkpoints have been deleted."
    if checkpoint.source == "input" or not isinstance(checkpoint.values, dict):
        return "There is no state to fork from here. Choose a later checkpoint."
    # Any decision counts: changed state can turn a rejection into an approval. A begun delivery may have acted.
    delivered = Decision.objects.filter(review__pause__thread=thread, review__pause__begun_at__isnull=False)
    if delivered.filter(review__pause__checkpoint_id__lte=checkpoint.id).exists():
        return "A decision was delivered at or before this checkpoint, so a fork could act as if it had an approval."
    undelivered = thread.pauses.filter(checkpoint_id__lt=checkpoint.id, begun_at=None)
    if not runtime_for(thread.agent).owns_threads and undelivered.exists():
        return "This thread went on from a pause without Merehaven, so it may hold someone else’s approval."
    return ""
