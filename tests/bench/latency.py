# SPDX-License-Identifier: Apache-2.0
"""How long a record takes from its producer to a query's answer, at a steady rate."""

import time
from statistics import quantiles

from lab import LabError, Rig

from . import workload
from .contender import Check, Contender, set_out
from .results import Figures
from .workload import Topic

SETTLING = 0.3  # the share of the records, from the start, that is left out
_POLL_SECONDS = 0.01
_PATIENCE_SECONDS = 60


def _await_consumer(rig: Rig, check: Check) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not rig.kafka.members(rig.group):
        check()
        if time.monotonic() > deadline:
            raise LabError("no consumer joined the group")
        time.sleep(0.1)


def _watch_parts(rig: Rig, topic: Topic, check: Check) -> dict[str, float]:
    """When a query first saw each part."""
    query = "SELECT name, rows FROM system.parts WHERE database = '@database@' AND active"
    deadline = time.monotonic() + topic.records / topic.workload.rate + _PATIENCE_SECONDS
    seen: dict[str, float] = {}
    while time.monotonic() < deadline:
        parts = rig.rows(query)
        now = time.monotonic()
        for name, _ in parts:
            seen.setdefault(name, now)
        if sum(int(rows) for _, rows in parts) >= topic.records:
            return seen
        time.sleep(_POLL_SECONDS)
    check()
    raise LabError(f"only {rig.count():,} rows of {topic.records:,} arrived in time")


def run_steady(rig: Rig, contender: Contender, topic: Topic) -> Figures:
    """A record counts from when it was due, so a producer that falls behind hides no delay."""
    set_out(rig, contender, topic)  # with no merges, each row stays in the part that brought it
    with contender.following(rig, topic) as check:
        _await_consumer(rig, check)
        with topic.filling():
            seen = _watch_parts(rig, topic, check)
    topic.verify()
    rows = rig.rows(f"SELECT _part, id FROM @table@ WHERE id >= {topic.records * SETTLING}")
    delays = [
        (seen[part] - topic.began - int(id) / topic.workload.rate) * 1000 for part, id in rows
    ]
    percentiles = quantiles(delays, n=100)
    workload.drop_table(rig)
    return {"p50": percentiles[49], "p99": percentiles[98], "parts": len(seen)}
