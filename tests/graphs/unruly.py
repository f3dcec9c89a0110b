"""Graphs that wait, block, crash, grow and look around. They need only LangGraph, so that any version can run them.

Each leaves its marks as files in the folder that its input names.
"""

import asyncio
import ctypes
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from typing_extensions import TypedDict

_hoard = []


class State(TypedDict, total=False):
    folder: str
    name: str
    seconds: float
    answers: list
    seen: dict


def chain(*nodes):
    return StateGraph(State).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile()


def mark(state, what):
    with Path(state["folder"], f"{state.get('name', '')}{what}").open("a") as file:
        file.write(f"{os.getpid()}\n")


def ask(state):
    return {"answers": [interrupt("Go on?")]}


def ask_twice(state):
    return {"answers": [interrupt("First?"), interrupt("Second?")]}


def look_around(state):
    seen = {
        "environment": dict(os.environ),
        "modules": sorted({name.partition(".")[0] for name in sys.modules}),
        "python": sys.executable,
        "pid": os.getpid(),
        "uid": os.getuid(),
    }
    return {"seen": seen}


async def wait(state):
    mark(state, "began")
    await asyncio.sleep(state["seconds"])
    mark(state, "booked")


def sleep(state):
    mark(state, "began")
    time.sleep(state["seconds"])
    mark(state, "booked")


async def block(state):
    sleep(state)


def swallow(state):
    mark(state, "began")
    give_up_at = time.monotonic() + state["seconds"]
    while time.monotonic() < give_up_at:
        try:
            time.sleep(0.05)
        except BaseException:
            continue
    mark(state, "booked")


def in_a_thread(state):
    thread = threading.Thread(target=sleep, args=[state])
    thread.start()
    thread.join()


def in_a_process(state):
    mark(state, "began")
    booked = Path(state["folder"], "booked")
    subprocess.run(["sh", "-c", f'sleep {state["seconds"]}; echo > "$0"', booked], start_new_session=True, check=True)


def hold_the_interpreter(state):
    mark(state, "began")
    ctypes.PyDLL(None).sleep(int(state["seconds"]))
    mark(state, "booked")


async def leave_a_task(state):
    async def later():
        await asyncio.sleep(1.5)
        sleep(state)

    _hoard.append(asyncio.create_task(later()))


def crash(state):
    mark(state, "crashed")
    os._exit(3)


def grow(state):
    _hoard.append(os.urandom(80_000_000))
    time.sleep(0.6)


asks = chain(ask)
asks_twice = chain(ask_twice)
looks = chain(look_around)
waits = chain(wait, ask)
sleeps = chain(sleep, ask)
blocks = chain(block, ask)
swallows = chain(swallow, ask)
starts_a_thread = chain(in_a_thread, ask)
starts_a_process = chain(in_a_process, ask)
holds_the_interpreter = chain(hold_the_interpreter, ask)
leaves_a_task = chain(leave_a_task)
crashes = chain(crash)
grows = chain(grow, look_around)
books = chain(ask, sleep)
crashes_booking = chain(ask, crash)
