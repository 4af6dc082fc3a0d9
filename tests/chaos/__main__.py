# SPDX-License-Identifier: Apache-2.0
"""Runs several millrace processes through faults, then accounts for every record produced."""

import argparse
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from lab import Broker, ClickHouseServer, LabError, Rig, ZooKeeper
from lab.process import positive, run_program

from .faults import Server
from .run import Options, run
from .sinks import SINKS

_LOGS = Path("build/logs/chaos")


def parse_arguments() -> Options:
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
        help="the control: no token is honoured, and duplicates must appear",
    )
    parser.add_argument(
        "--ledger", choices=["offsets", "keepermap"], default="offsets", help="of every process"
    )
    parser.add_argument(
        "--sink", choices=SINKS, default="clickhouse", help="sqlite is the SDK's example"
    )
    options = Options(**vars(parser.parse_args()))
    if options.ledger == "keepermap" and options.sink != "clickhouse":
        parser.error("only the clickhouse sink can hold the keepermap ledger")
    return options


def keep_logs(home: Path, kept: Path) -> None:
    shutil.rmtree(kept, ignore_errors=True)
    shutil.copytree(home, kept, ignore=shutil.ignore_patterns("data", "*.so*", "*.db"))


def main() -> int:
    options = parse_arguments()
    name = "control" if options.no_deduplication else "exactly-once"
    logs = _LOGS / options.sink / options.ledger / name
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
        servers: dict[str, Server] = {"broker": broker}
        if options.sink == "clickhouse":
            servers["ClickHouse"] = clickhouse
        if keeper:
            servers["ZooKeeper"] = keeper
        complaints = run(options, rig, servers)
    if complaints:
        raise LabError("\n".join(complaints))
    return 0


run_program(main)
