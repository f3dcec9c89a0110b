"""Two replicas of the documented service, killed at random while 500 decisions are made."""

import os
import random
import re
import time
from collections import Counter

from benchmarks.stack import eventually

DECISIONS = int(os.environ.get("REPLICA_DECISIONS", "500"))
AT_ONCE = 50
STANDING = """
    SELECT r.resumes, t.status, t.trouble FROM reviews_agentrequest r
    JOIN reviews_thread t ON t.id = r.thread_id JOIN reviews_agent a ON a.id = r.agent_id WHERE a.name = %s
"""


def test_no_answer_is_used_twice_and_none_is_lost_in_silence(desk, examples, checkpoints_url):
    chance = random.Random(1)
    examples.save("how-to/external/langgraph.md")
    log = examples.folder / "log"
    suppliers = [f"supplier-{number}" for number in range(DECISIONS)]
    examples.start("service.py", CHECKPOINTS_URL=checkpoints_url).communicate("\n".join(suppliers), timeout=600)

    def start():
        with log.open("a") as output:
            return examples.start("service.py", output, CHECKPOINTS_URL=checkpoints_url)

    def is_at_work():
        return any(status == "running" and not trouble for _, status, trouble in desk.query(STANDING, desk.agent))

    replicas = [start(), start()]
    allowed = Counter()
    kills = 0
    for number in range(DECISIONS):
        if number % AT_ONCE == 0:
            reviews = desk.open_reviews()
        review = reviews.pop()
        supplier = review["action"]["args"]["supplier"]
        kind = chance.choice(["approve", "approve", "edit", "reject"])
        desk.decide(kind, review, **{"args": {"supplier": supplier, "amount": 25}} if kind == "edit" else {})
        allowed[f"Paid {supplier} {25 if kind == 'edit' else 80}"] = int(kind != "reject")
        if chance.random() < 0.05:
            eventually(is_at_work, seconds=90, every=0.01)  # So that most kills cut a resume short.
            time.sleep(chance.uniform(0, 0.15))
            victim = chance.randrange(2)
            replicas[victim].kill()
            replicas[victim] = start()
            kills += 1

    def at_rest():
        rows = desk.query(STANDING, desk.agent)
        return all(status == "finished" or trouble == "not_reported" for _, status, trouble in rows) and rows

    eventually(at_rest, seconds=180)
    time.sleep(3)  # A replica that is merely slow also shows as not reported.
    rows = eventually(at_rest)
    paid = Counter(re.findall(r"Paid supplier-\d+ \d+", log.read_text()))  # Two threads' lines can run together.
    for_a_person = {supplier for supplier, _, trouble in rows if trouble}
    unpaid = {line.split()[1] for line in allowed - paid}
    print(f"{len(rows)} decisions, {kills} kills, {paid.total()} payments, {len(for_a_person)} left for a person")

    assert len(rows) == DECISIONS
    assert paid - allowed == Counter()
    assert unpaid <= for_a_person
    assert len(for_a_person) <= 8 * kills  # A replica resumes eight threads at once.
    assert for_a_person, "no kill cut a resume short, so this run shows nothing"
    assert "Not reported" in desk.browser.get("/attention/", params={"agent": desk.agent}).text.partition("<tbody")[2]
