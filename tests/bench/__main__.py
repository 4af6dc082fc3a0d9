# SPDX-License-Identifier: Apache-2.0
"""Measures millrace beside a bare librdkafka loop, the Java connector and the Kafka table engine.

`scripts/bench report` prints or publishes saved results, and `scripts/bench dump` writes the
workloads to files. docs/performance.md has the method.
"""

import argparse
import os
import shlex
import sys
import time
from pathlib import Path

from lab.process import positive, run_program

from . import chart, machine, tables, trials
from .bounds import NativeInsert, Send, TextInsert
from .connector import connectors
from .contender import Contender
from .engine import Engine
from .floor import Floor
from .pipeline import PIPELINES
from .results import DEFAULT_FILE, Results
from .schedule import Schedule
from .workload import WORKLOADS, open_rig


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--workloads", nargs="+", choices=list(WORKLOADS), metavar="NAME", help="of: %(choices)s")
    names = [one.name for one in all_contenders(Path(), 0)]
    add("--contenders", nargs="+", choices=names, metavar="NAME", help="of: %(choices)s")
    add("--without", nargs="+", choices=names, metavar="NAME", help="contenders to leave out")
    add("--records", type=positive, default=400_000, help="in an event topic; others in step")
    add("--peer-percent", type=positive, default=25, help="of a topic that the slow peers read")
    add("--rounds", type=positive, default=60, help="at most, of any comparison")
    add("--minutes", type=positive, default=18, help="after which no round is repeated")
    add("--warm-up", type=positive, default=25, help="CPU seconds for a new JVM")
    add("--steady-seconds", type=positive, default=5, help="that a latency run measures")
    add("--seed", type=positive, default=1, help="of the messages")
    add("--results", type=Path, default=DEFAULT_FILE, help="saved after each round")
    add("--check", action="store_true", help="run and check each case once, and save nothing")
    return parser


def all_contenders(plugins: Path, warm_up: int) -> list[Contender]:
    bounds = [TextInsert(), NativeInsert(), Send()]
    return [Floor(), *PIPELINES, *connectors(plugins, warm_up), Engine(), *bounds]


def main() -> int:
    parser = make_parser()
    parser.epilog = "The Java connector runs if $CONNECT_PLUGINS names its plugin directory."
    options = parser.parse_args()
    deadline = time.monotonic() + options.minutes * 60
    plugins = Path(named) if (named := os.environ.get("CONNECT_PLUGINS")) else None
    if plugins and not plugins.is_dir():
        parser.error(f"$CONNECT_PLUGINS names {plugins}, which is not a directory")

    contenders = all_contenders(plugins or Path(), options.warm_up)
    wanted = set(options.contenders or (one.name for one in contenders)) - set(
        options.without or ()
    )
    if not plugins and (java := {name for name in wanted if name.startswith("connector")}):
        if options.contenders:
            parser.error("set $CONNECT_PLUGINS to the Java connector's plugin directory")
        print("The Java connector is left out: $CONNECT_PLUGINS is not set.", file=sys.stderr)
        wanted -= java
    workloads = options.workloads or WORKLOADS
    chosen = trials.select(lambda case: case[0] in workloads and case[1] in wanted)
    if not chosen:
        parser.error("none of these contenders reads any of these workloads")

    results = Results(titles={one.name: one.title for one in contenders})
    with open_rig() as rig:
        for contender in contenders:
            rig.callback(contender.close)
        results.setup = machine.describe(rig, plugins)
        results.setup["Command"] = f"`{shlex.join(['scripts/bench', *sys.argv[1:]])}`"
        schedule = Schedule(
            rig,
            {one.name: one for one in contenders},
            results,
            options.results,
            options.records,
            min(options.peer_percent / 100, 1),
            options.rounds,
            options.steady_seconds,
            options.seed,
        )
        if options.check:
            schedule.check(chosen)
        else:
            schedule.run(chosen, deadline)

    print(tables.page(results))
    if not options.check:
        options.results.with_suffix(".svg").write_text(chart.draw(results))
        print(f"\nSaved in {options.results}, with a chart beside it.", file=sys.stderr)
    return 1 if results.failures else 0


run_program(main)
