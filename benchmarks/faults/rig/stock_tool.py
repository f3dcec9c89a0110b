"""Making the stock tool stop at a kill point, time out before it acts or after, or keep running until it is let go."""

import time

from .. import tally
from ..faults import Fault, Kind
from ..record import Json
from ..shared_files import SharedFiles
from .chance import should_fire
from .kill_points import around
from .running import current_thread

_TIME_OUTS = {tally.Stage.CALLED: Kind.BEFORE_ACTING, tally.Stage.ACTED: Kind.AFTER_ACTING}


def install() -> None:
    add = tally.add
    files = SharedFiles.from_environment()

    def add_and_falter(stage: tally.Stage, args: Json) -> None:
        around(stage, lambda: add(stage, args))
        while files.orders().holds_tool:
            time.sleep(0.05)
        if should_fire(_TIME_OUTS[stage]):
            files.report(Fault(_TIME_OUTS[stage], time.time(), current_thread.get(), reference=args["reference"]))
            raise TimeoutError("The supplier did not reply.")

    tally.add = add_and_falter
