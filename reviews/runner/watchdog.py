"""Telling the worker that this runner is alive, and whose code it is when the event loop stops answering."""

import asyncio
import threading
import time

from .link import Link
from .messages import Pulse
from .stopping import owner_of

PULSE_SECONDS = 0.2


def watch(link: Link, loop: asyncio.AbstractEventLoop, has_work: threading.Event) -> None:
    while True:
        has_work.wait()
        has_answered = threading.Event()
        loop.call_soon_threadsafe(has_answered.set)
        task = asyncio.current_task(loop)
        since = time.monotonic()
        while not has_answered.wait(PULSE_SECONDS):
            # A loop that is only busy is slow to answer too, but it gets from one task to the next.
            if (now_running := asyncio.current_task(loop)) is not task:
                task = now_running
                since = time.monotonic()
            owner = owner_of(task)
            seconds = time.monotonic() - since
            link.send(Pulse(seconds, owner.graph, owner.session) if owner else Pulse(seconds))
        link.send(Pulse())
        time.sleep(PULSE_SECONDS)
