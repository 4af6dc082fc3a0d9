# SPDX-License-Identifier: Apache-2.0
"""What every contender can do, and one measured and checked run of any of them."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from statistics import median

from lab import ClickHouseServer, LabError, Rig

from . import workload
from .measure import Cost, Meter
from .results import Figures
from .shapes import Shape
from .workload import Topic

_STALL_SECONDS = 90
_POLL_SECONDS = 0.2  # each poll adds 2 ms to ClickHouse's CPU time
_START_UP_RUNS = 3

Check = Callable[[], object]  # raises LabError if the contender has failed
# As Figures, but of a whole run: cpu and server are in seconds, and seconds replaces rate.
Usage = dict[str, float]


class Contender:
    name: str
    title: str
    engine: str | None = "MergeTree"  # of the table that it fills
    table: Shape | None = None  # if it is not the workload's
    deduplicates = False  # the others are spared what a deduplication window costs
    peer = False  # peers are slow, so they read only the topic's tail
    jvm = False

    def prepare(self, rig: Rig, topic: Topic) -> None:
        """Whatever must not be measured. It may use the table."""

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        """Reads a full topic into the table, and returns what the mover itself used."""
        raise NotImplementedError

    def following(self, rig: Rig, topic: Topic) -> AbstractContextManager[Check]:
        """Moves whatever arrives, as the group `rig.group`."""
        raise NotImplementedError

    def close(self) -> None:
        """Stops whatever it keeps between runs."""


def usage_of(cost: Cost) -> Usage:
    return {"cpu": cost.cpu_seconds, "seconds": cost.seconds, "memory": cost.peak_mib}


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


def set_out(rig: Rig, contender: Contender, topic: Topic) -> None:
    """A new group and an empty table. Whether a merge would fall within a run is chance, and it
    can cost as much as the inserts, so none may."""
    topic.rewind()
    if contender.engine:
        shape = contender.table or topic.shape
        workload.create_table(rig, shape, contender.engine, contender.deduplicates)
        rig.sql("SYSTEM STOP MERGES @table@")


def _use(rig: Rig, contender: Contender, topic: Topic) -> Usage:
    set_out(rig, contender, topic)
    before = _server_cpu_seconds(rig)
    usage = contender.drain(rig, topic)
    if contender.engine:
        usage["server"] = _server_cpu_seconds(rig) - before
    return usage


def run_backlog(rig: Rig, contender: Contender, topic: Topic) -> Usage:
    usage = _use(rig, contender, topic)
    if contender.engine == "MergeTree":
        # Each inserted part takes the next number.
        query = "SELECT max(max_block_number) FROM system.parts WHERE database = '@database@'"
        usage["parts"] = int(rig.sql(query))
        topic.verify(contender.table)
    workload.drop_table(rig)
    return usage


def start_up(rig: Rig, contender: Contender, topic: Topic) -> Usage:
    """What it takes to move a single record."""
    contender.prepare(rig, topic)
    last = topic.last()
    contender.prepare(rig, last)
    runs = [_use(rig, contender, last) for _ in range(1 if contender.peer else _START_UP_RUNS)]
    return {name: median(run[name] for run in runs) for name in runs[0]}


def per_record(usage: Usage, fixed: Usage, records: int) -> Figures:
    """A time that the fixed cost swallows whole gives no figure."""
    figures: Figures = {name: usage[name] for name in ("memory", "parts") if name in usage}
    net = {name: usage[name] - fixed.get(name, 0) for name in usage}
    times = {name: net[name] / records * 1e9 for name in ("cpu", "server") if name in net}
    figures |= {name: value for name, value in times.items() if value > 0}
    if times.keys() <= figures.keys():
        figures["total"] = sum(times.values())
    if net.get("seconds", 0) > 0:
        figures["rate"] = records / net["seconds"]
    if fixed:
        figures["start"] = (fixed.get("cpu", 0) + fixed.get("server", 0)) * 1000
    return figures
