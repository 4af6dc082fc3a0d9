# SPDX-License-Identifier: Apache-2.0
"""What every contender can do, and one measured and checked run of any of them."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from lab import ClickHouseServer, LabError, Rig

from . import workload
from .measure import Cost, Meter
from .results import Figures
from .workload import Topic, Workload

_STALL_SECONDS = 90
_POLL_SECONDS = 0.1

Check = Callable[[], object]  # raises LabError if the contender has failed


class Contender:
    name: str
    title: str
    engine: str | None = "MergeTree"  # of the table that it fills
    peer = False  # peers are slow, so they read only the topic's tail

    def enters(self, work: Workload) -> bool:
        raise NotImplementedError

    def prepare(self, rig: Rig, topic: Topic) -> None:
        """Whatever must not be measured. It may use the table."""

    def fit_table(self, rig: Rig) -> None:
        """Changes the workload's table, if the contender needs that."""

    def drain(self, rig: Rig, topic: Topic) -> Figures:
        """Reads a full topic into the table, and returns the figures of the mover itself."""
        raise NotImplementedError

    def following(self, rig: Rig, topic: Topic) -> AbstractContextManager[Check]:
        """Moves whatever arrives, as the group `rig.group`."""
        raise NotImplementedError

    def close(self) -> None:
        """Stops whatever it keeps between the runs of a workload."""


def per_record(cost: Cost, records: int) -> Figures:
    return {
        "cpu": cost.cpu_seconds / records * 1e9,
        "rate": records / cost.seconds,
        "memory": cost.peak_mib,
    }


def server_meter(rig: Rig) -> Meter | None:
    """None for a server that the lab did not start."""
    server = rig.clickhouse
    return Meter(server.child.pid) if isinstance(server, ClickHouseServer) else None


def _server_cpu_seconds(rig: Rig) -> float:
    if meter := server_meter(rig):
        return meter.cpu_seconds()
    events = "('UserTimeMicroseconds', 'SystemTimeMicroseconds')"
    return int(rig.sql(f"SELECT sum(value) FROM system.events WHERE event IN {events}")) / 1e6


def await_rows(rig: Rig, wanted: int, check: Check) -> int:
    """Returns the number stored, once that is at least `wanted`."""
    stored, progressed = 0, time.monotonic()
    while (count := rig.count()) < wanted:
        if count > stored:
            stored, progressed = count, time.monotonic()
        elif (stalled := time.monotonic() - progressed) > _STALL_SECONDS:
            raise LabError(f"stalled at {count:,} rows of {wanted:,}")
        elif stalled > 2:  # asking costs the contender CPU time
            check()
        time.sleep(_POLL_SECONDS)
    return count


def _await_merges(rig: Rig) -> None:
    """Merging is a cost of the parts that a contender made."""
    query = "SELECT count() FROM system.merges WHERE database = '@database@'"
    deadline = time.monotonic() + _STALL_SECONDS
    quiet_polls = 0
    while quiet_polls < 2 and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS / 2)
        quiet_polls = quiet_polls + 1 if rig.sql(query) == "0" else 0


def run_backlog(rig: Rig, contender: Contender, topic: Topic) -> Figures:
    if contender.engine is None:
        return contender.drain(rig, topic)
    workload.create_table(rig, topic.shape, contender.engine)
    contender.fit_table(rig)
    before = _server_cpu_seconds(rig)
    figures = contender.drain(rig, topic)
    _await_merges(rig)
    figures["server"] = (_server_cpu_seconds(rig) - before) / topic.records * 1e9
    figures["total"] = figures["server"] + figures.get("cpu", 0)
    if contender.engine != "Null":
        # Each inserted part takes the next number.
        query = "SELECT max(max_block_number) FROM system.parts WHERE database = '@database@'"
        figures["parts"] = int(rig.sql(query))
        topic.verify()
    workload.drop_table(rig)
    return figures
