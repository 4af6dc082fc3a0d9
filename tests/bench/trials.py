# SPDX-License-Identifier: Apache-2.0
"""Which runs are made back to back, and how often."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from . import workload
from .results import Case
from .targets import AS_JSON, case, replay
from .workload import AVRO, CONTESTED, JSON, STEADY, Workload

FEWEST_FOR_AN_INTERVAL = 6


@dataclass(frozen=True)
class Trial:
    """A round runs the cases in this order, and the next in reverse. A ratio counts every round
    that has all its cases, so list the two sides of one next to each other."""

    cases: Sequence[Case]
    rounds: int = 2  # while there is time; more if a ratio is near its target


def _close(*cases: Case) -> Trial:
    """These take all the time that the others leave."""
    return Trial(cases, sys.maxsize)


def _with_peer(work: Workload, peer: str) -> Trial:
    cases = [case(work, peer), case(work)]
    return Trial(cases, FEWEST_FOR_AN_INTERVAL) if work is JSON else Trial(cases)


def _from_floor(work: Workload) -> list[Case]:
    return [replay(work, "send"), case(work, "floor"), case(work)]


def _with_bounds(work: Workload) -> Trial:
    cases = [*_from_floor(work), replay(work, "insert"), replay(work, "native")]
    return Trial(cases, 10) if work is JSON else Trial(cases)


TRIALS = [
    _close(*_from_floor(JSON), case(JSON, "at-least-once")),
    _close(*_from_floor(AVRO), case(JSON), case(workload.MANY_PARTITIONS)),
    _close(*_from_floor(workload.PROTOBUF), case(JSON)),
    _close(case(JSON, "no-transforms"), case(JSON, "transforms")),
    _close(case(JSON, "floor"), case(JSON, "null"), case(JSON, "two-workers")),
    _close(case(workload.SPARSE), case(workload.WIDE)),
    Trial([case(AVRO), case(AVRO, "prefix")], FEWEST_FOR_AN_INTERVAL),
    Trial([case(JSON, "merged"), case(JSON), case(workload.BACKLOG)]),
    *map(_with_bounds, AS_JSON),
    *(_with_peer(work, peer) for peer in ["engine", "connector"] for work in CONTESTED),
    Trial([case(JSON, "connector-text"), case(JSON)], 4),
    Trial([case(JSON, "connector-small"), case(JSON)]),
    Trial([case(STEADY)], 3),
    Trial([case(STEADY, "engine")], 1),
    Trial([case(STEADY, "connector")], 1),
]


def select(wanted: Callable[[Case], bool]) -> list[Trial]:
    """The trials, cut down to these cases. One that then adds nothing to another is left out."""
    kept: list[Trial] = []
    for trial in TRIALS:
        cases = [one for one in trial.cases if wanted(one)]
        if cases and not any(set(cases) <= set(other.cases) for other in kept):
            kept.append(replace(trial, cases=cases))
    return kept
