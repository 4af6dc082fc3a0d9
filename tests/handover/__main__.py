# SPDX-License-Identifier: Apache-2.0
"""Passes pipelines between the real Java connector and millrace, and compares every id.

$CONNECT_PLUGINS names a Connect plugin directory that holds the Java connector.
"""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from lab import LabError, Rig, Servers
from lab.process import run_program
from lab.worker import ConnectWorker

from .relay import Case, Relay

_PATIENCE = 600

_WHOLE_POLLS = {
    "consumer.override.max.poll.records": "1000000",
    "consumer.override.max.partition.fetch.bytes": "50000000",
}
_MID_BATCH = [
    Case("JSONEachRow, landed"),
    Case("JSONEachRow, not landed", landed=False),
    Case("RowBinary, landed", typed=True),
    Case("RowBinary, not landed", typed=True, landed=False),
]


def _large(title: str, wave: int, uncut: bool = False, **more: object) -> Case:
    settings = {**_WHOLE_POLLS, "bufferCount": str(wave)}
    if uncut:
        settings["clickhouseSettings"] = "input_format_parallel_parsing=0"
    return Case(title, partitions=1, wave=wave, padding=1000, settings=settings, **more)


_TAKEOVERS = [
    *_MID_BATCH,
    _large("JSONEachRow of 12 MB, landed", 12000),
    _large("JSONEachRow of 12 MB, not landed", 12000, landed=False),
    _large("RowBinary of 12 MB, landed", 12000, typed=True),
]
_HAND_BACKS = [
    *_MID_BATCH,
    Case("more than max.poll.records", partitions=1, wave=2000, expected="State CONTAINS"),
    Case("the same with that raised", partitions=1, wave=2000, settings=_WHOLE_POLLS),
    _large("JSONEachRow of 12 MB, landed", 12000, expected="12000 duplicated"),
    _large("the same, not cut by the server", 12000, uncut=True),
]
_ORDERLY = [
    Case("exactlyOnce=true", wave=3000),
    Case("exactlyOnce=false", wave=3000, settings={"exactlyOnce": "false"}),
]


def wait_for_all(relays: Sequence[Relay], what: str, done: Callable[[Relay], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE
    for relay in relays:
        while not done(relay):
            if time.monotonic() > deadline:
                raise LabError(f"{relay.case.title}: waited in vain until {what}")
            time.sleep(0.5)


def run_java(relays: Sequence[Relay], worker: ConnectWorker) -> None:
    """Has it store one more wave."""
    for relay in relays:
        relay.produce_wave()
        relay.start_java(worker)
    wait_for_all(relays, "the Java connector is done", lambda relay: relay.java_is_done(worker))


def stop_java(relays: Sequence[Relay], worker: ConnectWorker) -> None:
    for relay in relays:
        worker.delete(relay.rig.name)
    wait_for_all(relays, "it has left", lambda relay: relay.rig.kafka.members(relay.group) == 0)


def run_millrace(relays: Sequence[Relay]) -> None:
    """Has it store one more wave."""
    for relay in relays:
        relay.produce_wave()
        relay.finish_with_millrace()


def take_over(relays: Sequence[Relay], worker: ConnectWorker) -> None:
    run_java(relays, worker)
    for relay in relays:
        relay.spoil_inserts()
        relay.produce_wave()
        wait_for_all([relay], "an insert is spoilt", Relay.is_in_mid_batch)
    worker.kill()
    # The server does this within seconds, and a dead worker's session lasts 45 s by default.
    relays[0].rig.sql("SYSTEM FLUSH LOGS query_log")
    for relay in relays:
        relay.note_the_kill()
    run_millrace(relays)
    worker.start()


def hand_back(relays: Sequence[Relay], worker: ConnectWorker) -> None:
    run_millrace(relays)
    for relay in relays:
        relay.spoil_inserts()
        relay.produce_wave()
        child = relay.start_millrace()
        wait_for_all([relay], "an insert is spoilt", Relay.is_in_mid_batch)
        child.kill()
        relay.note_the_kill()
    run_java(relays, worker)
    stop_java(relays, worker)


def alternate(relays: Sequence[Relay], worker: ConnectWorker) -> None:
    for _ in range(2):
        run_java(relays, worker)
        stop_java(relays, worker)
        run_millrace(relays)


_PARTS = {
    "takeover": (take_over, _TAKEOVERS),
    "hand-back": (hand_back, _HAND_BACKS),
    "orderly": (alternate, _ORDERLY),
}


def run_part(part: str, servers: Servers, worker: ConnectWorker) -> bool:
    """Prints each case's outcome, and returns whether all are as expected."""
    play, cases = _PARTS[part]
    with ExitStack() as stack:
        relays = []
        for number, case in enumerate(cases):
            (directory := servers.home / f"{part}-{number}").mkdir()
            rig = Rig(os.environ["MILLRACE"], directory, servers.kafka, servers.clickhouse)
            relays.append(Relay(case, stack.enter_context(rig)))
        play(relays, worker)
        outcomes = [(relay, relay.outcome()) for relay in relays]
    for relay, outcome in outcomes:
        left = f"left at {relay.left}" if relay.left else ""
        print(f"{part:<10}{relay.case.title:<34}{left:<36}{relay.produced:>7,} ids  {outcome}")
    return all(relay.case.expected in outcome for relay, outcome in outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/handover", description=__doc__)
    parser.add_argument("--only", choices=_PARTS, action="append", help="run just this part")
    parts = parser.parse_args().only or _PARTS
    if not (plugins := os.environ.get("CONNECT_PLUGINS")):
        parser.error("set CONNECT_PLUGINS to the directory that holds the Java connector")
    with Servers() as servers:
        worker = ConnectWorker(servers.home / "worker", servers.kafka.brokers, Path(plugins))
        with closing(worker):
            results = [run_part(part, servers, worker) for part in parts]
    return 0 if all(results) else 1


run_program(main)
