# SPDX-License-Identifier: Apache-2.0
"""Measures peak resident memory against the ceiling, and the CPU time of an idle pipeline."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab import Rig, Servers
from lab.process import positive, run_program

from .scenarios import SCENARIOS
from .trial import MIB, Trial, percent_of_a_core

IDLE = {"idle-4": 4, "idle-1000": 1000}
IDLE_SECONDS = 30


def parse_arguments() -> argparse.Namespace:
    names = [*SCENARIOS, *IDLE]
    parser = argparse.ArgumentParser("scripts/memory", description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=names, help=f"any of: {', '.join(names)}")
    parser.add_argument("--memory", type=positive, default=64, help="the ceiling in MiB (64)")
    parser.add_argument("--times", type=positive, default=10, help="backlog over ceiling (10)")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - set(names):
        parser.error(f"there is no scenario {', '.join(sorted(unknown))}; see --help")
    return arguments


@contextmanager
def open_trial(servers: Servers, memory: int, times: int) -> Iterator[Trial]:
    with (
        tempfile.TemporaryDirectory() as home,
        Rig(os.environ["MILLRACE"], Path(home), servers.kafka, servers.clickhouse) as rig,
    ):
        try:
            yield Trial(rig, memory, memory * times * MIB)
        except AssertionError:
            print(rig.evidence())
            raise


def idle(trial: Trial, partitions: int) -> float:
    trial.prepare(partitions)
    trial.produce(trial.record() for _ in range(partitions))
    child = trial.start()
    trial.rig.wait_until("all is committed", lambda: trial.rig.committed() == partitions)
    percent = percent_of_a_core(child, IDLE_SECONDS)
    trial.finish(child)
    return percent


def main() -> int:
    arguments = parse_arguments()
    failures = 0
    print("| Scenario | Ceiling, MiB | Peak, MiB | Seconds | |\n|:--|--:|--:|--:|:--|")
    with Servers() as servers:
        for name in arguments.scenarios:
            started = time.monotonic()
            with open_trial(servers, arguments.memory, arguments.times) as trial:
                percent = idle(trial, IDLE[name]) if name in IDLE else SCENARIOS[name](trial)
            passed = trial.held() and (percent or 0) < 1
            failures += not passed
            notes = [] if percent is None else [f"{percent:.2f}% of a core"]
            print(
                f"| {name} | {trial.memory} | {trial.peak:.0f} | {time.monotonic() - started:.0f} |"
                f" {', '.join(notes if passed else [*notes, 'FAILED'])} |",
                flush=True,
            )
    return 1 if failures else 0


run_program(main)
