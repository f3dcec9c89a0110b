"""The built-in broker."""

import os
import subprocess
import sys
from pathlib import Path

from merehaven import schema
from merehaven.environment import BUILT_IN_BROKER
from merehaven.pooling import connect

RING = "import django; django.setup(); from reviews.operations import doorbell; doorbell.ring(doorbell.BEAT)"


def test_a_first_ring_does_not_wait_for_others_that_use_the_queue(database, settings):
    """Declaring a queue locks its table. Two at once deadlock, and the loser rings for nothing for three seconds."""
    settings.CELERY_BROKER_URL = BUILT_IN_BROKER
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "merehaven.settings", "PGOPTIONS": "-c lock_timeout=500"}
    with connect() as direct:
        schema.migrate(direct)
        try:
            with direct.transaction():
                direct.execute("LOCK pgmq.q_merehaven IN ROW EXCLUSIVE MODE")
                subprocess.run([sys.executable, "-c", RING], env=env, cwd=Path(__file__).parents[2], check=True)
            assert direct.execute("SELECT count(*) FROM pgmq.q_merehaven").fetchone() == (1,)
        finally:
            direct.execute("DROP SCHEMA pgmq CASCADE")
