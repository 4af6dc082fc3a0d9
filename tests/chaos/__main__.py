# SPDX-License-Identifier: Apache-2.0
"""Runs several millrace processes through faults, then accounts for every record produced."""

import argparse
import os
import random
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from lab import Broker, ClickHouseServer, LabError, Rig, ZooKeeper
from lab.process import positive, run_program

from . import audit
from .faults import Node, Saboteur, Tally, create_nodes, spoil_inserts, spoil_state_writes
from .streams import Stream, create_streams

_LOGS = Path("build/logs/chaos")
# Spoilt inserts between two strikes at a process or a server, most of which stall the group.
_MOST_BETWEEN_STRIKES = 20
_LONGEST_STANDSTILL = 90  # once the faults have ended


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/chaos",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("--records", type=positive, default=10_000_000, help="at least")
    parser.add_argument("--faults", type=positive, default=1000, help="at least")
    parser.add_argument("--seconds", type=positive, default=420, help="to spread them over")
    parser.add_argument(
        "--seed", type=positive, default=1, help="of every choice, though not of timing"
    )
    parser.add_argument(
        "--no-deduplication",
        action="store_true",
        help="the control: tables get no window, and duplicates must appear",
    )
    parser.add_argument(
        "--ledger", choices=["offsets", "keepermap"], default="offsets", help="of every process"
    )
    return parser.parse_args()


def storm(
    options: argparse.Namespace,
    rig: Rig,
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
            jobs.append(pool.submit(spoil_inserts, node, rig.table, tally, own_dice, stop))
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


def judge(rig: Rig, streams: Sequence[Stream], tally: Tally, control: bool) -> list[str]:
    """Prints the accounts, and returns what is wrong with them."""
    table, in_table = audit.account(rig, rig.table, streams)
    view, in_view = audit.account(rig, "copies", streams)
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
        ("Duplicated in a materialized view", view.duplicated),
        ("Lost in a materialized view", view.lost),
    ]
    for label, number in lines:
        print(f"{label:<48}{number:>12,}")

    complaints = [text for text in in_table + in_view if not (control and "duplicated" in text)]
    checks = {
        f"{altered} rows were altered": altered,
        f"bad records with no dead letter: {list(bad - letters)[:5]}": bad - letters,
        f"dead letters of good records: {list(letters - bad)[:5]}": letters - bad,
        "the summing view differs from the table": not control and not audit.totals_match(rig),
        "the control has no duplicate, so these faults prove nothing": control
        and not table.duplicated,
    }
    return complaints + [text for text, wrong in checks.items() if wrong] + rig.sanitizer_reports()


def keep_logs(home: Path, kept: Path) -> None:
    shutil.rmtree(kept, ignore_errors=True)
    shutil.copytree(home, kept, ignore=shutil.ignore_patterns("data", "*.so*"))


def main() -> int:
    options = parse_arguments()
    control = options.no_deduplication
    logs = _LOGS / options.ledger / ("control" if control else "exactly-once")
    print(f"Seed {options.seed}; the logs will be in {logs}", file=sys.stderr)
    with ExitStack() as stack:
        # These servers are killed, so they are never the ones that the environment names.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="millrace-chaos-")))
        stack.callback(keep_logs, home, logs)
        broker = stack.enter_context(closing(Broker(home / "kafka")))
        keeper = None
        if options.ledger == "keepermap":
            keeper = stack.enter_context(closing(ZooKeeper(home / "zookeeper")))
        clickhouse = stack.enter_context(
            closing(ClickHouseServer(home / "clickhouse", config=keeper.config if keeper else ""))
        )
        rig = stack.enter_context(Rig(os.environ["MILLRACE"], home, broker, clickhouse))

        audit.create_tables(rig, deduplicate=not control)
        streams = list(create_streams(rig, options.seed))
        topics = [stream.topic for stream in streams]
        delivery = "auto" if control else "exactly-once"
        nodes = list(create_nodes(rig, topics, delivery, options.ledger))
        tally = Tally()
        dice = random.Random(options.seed)
        saboteur = Saboteur(rig, nodes, broker, clickhouse, keeper, tally, dice)
        storm(options, rig, streams, nodes, saboteur, tally)
        drain(streams, saboteur)
        complaints = judge(rig, streams, tally, control)
    if complaints:
        raise LabError("\n".join(complaints))
    return 0


run_program(main)
