"""Taking turns."""

import threading
import time

from benchmarks.stack import eventually
from reviews.core import turns


def test_the_lowest_precedence_goes_first_and_then_the_earliest():
    one, order = turns.Turns(1), []

    def work(name, precedence):
        with turns.taking(one, precedence):
            order.append(name)

    wanting = [("batch", 2), ("single", 1), ("later single", 1), ("delivery", 0)]
    threads = [threading.Thread(target=work, args=each) for each in wanting]
    with turns.taking(one):
        for number, thread in enumerate(threads, 1):
            thread.start()
            eventually(lambda number=number: len(one._waiting) == number)
        with turns.waiting():
            for thread in threads:
                thread.join()
    assert order == ["delivery", "single", "later single", "batch"]


def test_turns_that_are_held_back_keep_half_of_their_time():
    one = turns.Turns(1)

    def seconds_to_get_a_turn():
        began = time.monotonic()
        with one.held_back(0.5), turns.taking(one):
            return time.monotonic() - began

    assert seconds_to_get_a_turn() >= 0.49
    assert seconds_to_get_a_turn() < 0.25
