# SPDX-License-Identifier: Apache-2.0
"""One chaos run: the storm, the calm after it, and the accounts."""

import random
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from lab import LabError, Rig

from . import audit
from .faults import Node, Saboteur, Server, Tally, create_nodes, spoil_inserts, spoil_state_writes
from .sinks import SINKS, Sink
from .streams import Stream, create_streams

# Spoilt inserts between two strikes at a process or a server, most of which stall the group.
_MOST_BETWEEN_STRIKES = 20
_LONGEST_STANDSTILL = 90  # once the faults have ended


@dataclass
class Options:
    """As `scripts/chaos --help` describes them."""

    records: int
    faults: int
    seconds: int
    seed: int = 1
    no_deduplication: bool = False
    ledger: str = "offsets"
    sink: str = "clickhouse"


def storm(
    options: Options,
    rig: Rig,
    sink: Sink,
    streams: Sequence[Stream],
    nodes: Sequence[Node],
    saboteur: Saboteur,
    tally: Tally,
) -> None:
    """Produces and strikes until there has been enough of both."""
    stop = threading.Event()
    dice = random.Random(f"{options.seed} pauses")
    most_between = min(_MOST_BETWEEN_STRIKES, options.faults // 8 + 1)  # less in a short run
    start = reported = time.monotonic()
    with ThreadPoolExecutor(len(streams) + 2 * len(nodes)) as pool, ExitStack() as stack:
        stack.callback(stop.set)
        jobs = [
            pool.submit(stream.run, options.records / options.seconds, stop) for stream in streams
        ]
        for number, node in enumerate(nodes):
            own_dice = random.Random(f"{options.seed} proxy {number}")
            jobs.append(
                pool.submit(spoil_inserts, node, rig.table, sink.spoils, tally, own_dice, stop)
            )
            if options.ledger == "keepermap":
                own_dice = random.Random(f"{options.seed} state {number}")
                jobs.append(pool.submit(spoil_state_writes, node, tally, own_dice, stop))
        next_strike = dice.randint(1, most_between)
        while not any(job.done() for job in jobs):
            time.sleep(0.1)
            saboteur.expect_alive()
            produced, struck = sum(stream.produced for stream in streams), tally.counts().total()
            progress = f"{time.monotonic() - start:.0f} s: {struck:,} faults, {produced:,} records"
            enough = produced >= options.records and struck >= options.faults
            if enough and saboteur.has_tried_every_kind():
                break
            if time.monotonic() - start > 3 * options.seconds + 240:
                raise LabError(f"millrace inserts too seldom; {progress}")
            if time.monotonic() - reported > 20:
                print(progress, file=sys.stderr)
                reported = time.monotonic()
            if struck >= next_strike:
                saboteur.strike()
                next_strike = tally.counts().total() + dice.randint(1, most_between)
    for job in jobs:
        job.result()


def drain(streams: Sequence[Stream], saboteur: Saboteur) -> None:
    """The processes that lived through the faults must catch up, with no restart to help them."""
    least, progressed = float("inf"), time.monotonic()
    while lag := sum(stream.lag() for stream in streams):
        saboteur.expect_alive()
        if lag < least:
            least, progressed = lag, time.monotonic()
        if time.monotonic() - progressed > _LONGEST_STANDSTILL:
            raise LabError(f"the faults are over, but millrace stays {lag:,} records behind")
        time.sleep(0.5)
    saboteur.stop_all()


def judge(
    rig: Rig, sink: Sink, streams: Sequence[Stream], tally: Tally, control: bool
) -> list[str]:
    """Prints the accounts, and returns what is wrong with them."""
    table, found = audit.account(rig, rig.table, streams)
    bad = {value for stream in streams for value in stream.bad.values()}
    letters = {letter.value for letter in rig.dead_letters()}
    altered = audit.altered_rows(rig)
    lines = [
        ("Faults injected", tally.counts().total()),
        *((f"  {kind}", count) for kind, count in sorted(tally.counts().items())),
        ("Records produced", sum(stream.produced for stream in streams)),
        *((f"  {stream.name}", stream.produced) for stream in streams),
        ("Records aborted, besides", sum(s.end - s.first - s.produced for s in streams)),
        ("Compacted away before being read", table.compacted_away),
        ("Dead-lettered", len(letters)),
        ("Stored", table.stored),
        ("Duplicated", table.duplicated),
        ("Lost", table.lost),
        ("Unexpected or altered", table.unexpected + altered),
    ]
    if sink.has_views:
        view, in_view = audit.account(rig, "copies", streams)
        lines.append(("Duplicated in a materialized view", view.duplicated))
        lines.append(("Lost in a materialized view", view.lost))
        found += in_view
        if not control and not audit.totals_match(rig):
            found.append("the summing view differs from the table")
    for label, number in lines:
        print(f"{label:<48}{number:>12,}")

    complaints = [text for text in found if not (control and "duplicated" in text)]
    checks = {
        f"{altered} rows were altered": altered,
        f"bad records with no dead letter: {list(bad - letters)[:5]}": bad - letters,
        f"dead letters of good records: {list(letters - bad)[:5]}": letters - bad,
        "the control has no duplicate, so these faults prove nothing": control
        and not table.duplicated,
    }
    return complaints + [text for text, wrong in checks.items() if wrong] + rig.sanitizer_reports()


def run(options: Options, rig: Rig, servers: Mapping[str, Server]) -> list[str]:
    """Returns what is wrong. Of the rig's servers, only those in `servers` are killed."""
    control = options.no_deduplication
    sink = SINKS[options.sink](rig, deduplicate=not control)
    streams = create_streams(rig, options.seed, sink.bad_messages)
    topics = [stream.topic for stream in streams]
    delivery = "auto" if control else "exactly-once"
    nodes = list(create_nodes(sink.create_node, topics, delivery, options.ledger))
    tally = Tally()
    saboteur = Saboteur(rig, nodes, servers, tally, random.Random(options.seed))
    storm(options, rig, sink, streams, nodes, saboteur, tally)
    drain(streams, saboteur)
    sink.gather()
    return judge(rig, sink, streams, tally, control)
