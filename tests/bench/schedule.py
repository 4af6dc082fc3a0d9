# SPDX-License-Identifier: Apache-2.0
"""Runs every contender on every workload, within a budget of time."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lab import ClickHouseServer, Rig

from .contender import Contender, run_backlog
from .latency import SETTLING, run_steady
from .results import Figures, Results, label
from .workload import BACKLOG, EVENTS, STEADY, Topic, Workload

Entry = tuple[Workload, Contender]

_OWN_SHARE = 0.3  # of the time; the peers get what is left
_LONG_ROUNDS = 3  # at most, for whatever is slow


@dataclass
class Schedule:
    rig: Rig
    results: Results
    file: Path
    records: int
    peer_share: float
    rounds: int
    steady_seconds: float
    seed: int
    _topics: dict[str, Topic] = field(default_factory=dict)

    def run(
        self, workloads: Sequence[Workload], contenders: Sequence[Contender], deadline: float
    ) -> None:
        entries = [(work, one) for work in workloads for one in contenders if one.enters(work)]
        own = [(work, one) for work, one in entries if not (one.peer or work.rate)]
        groups = [[e for e in entries if e[0] is work and e not in own] for work in workloads]
        groups = [group for group in groups if group]
        weights = [len(group) * (2 if group[0][0] in [*EVENTS, STEADY] else 1) for group in groups]

        self._take_turns(own, _part_way(deadline, _OWN_SHARE if groups else 1))
        for number, group in enumerate(groups):
            self._take_turns(group, _part_way(deadline, weights[number] / sum(weights[number:])))
            for _, contender in group:
                contender.close()

    def _take_turns(self, entries: Sequence[Entry], deadline: float) -> None:
        """In turns, so that a busy moment of the machine does not fall on one alone.

        The first round is always run. An entry leaves once it fails or has no time for another.
        """
        lasts = dict.fromkeys(range(len(entries)), 0.0)
        for done in range(self.rounds):
            for number, seconds in list(lasts.items()):
                work, contender = entries[number]
                slow = contender.peer or work.rate or work is BACKLOG
                late = time.monotonic() + seconds > deadline
                enough = (done and late) or (slow and done >= _LONG_ROUNDS)
                if enough or (took := self._attempt(work, contender)) is None:
                    del lasts[number]
                else:
                    lasts[number] = took

    def _attempt(self, work: Workload, contender: Contender) -> float | None:
        """How many seconds the run took, or None if it failed."""
        case = (work.name, contender.name)
        try:
            topic = self._topic(work)
            contender.prepare(self.rig, topic)
            if contender.peer:
                topic = topic.tail
            topic.rewind()
            start = time.monotonic()
            figures = (run_steady if work.rate else run_backlog)(self.rig, contender, topic)
            took = time.monotonic() - start
        except Exception as error:  # whatever it is, the other contenders are still worth having
            reason = self.results.failures[label(case)] = f"{type(error).__name__}: {error}"[:3000]
            print(f"FAILED {label(case)}: {reason}", file=sys.stderr)
            self.results.save(self.file)
            self._recover(contender)
            return None
        print(f"{label(case)}: {_briefly(figures)} ({took:.1f} s)", file=sys.stderr)
        self.results.add(case, figures)
        if work.rate:
            self._note_size(topic)
        self.results.save(self.file)
        return took

    def _topic(self, work: Workload) -> Topic:
        name = f"{self.rig.name}-{work.name}"
        if work.rate:
            records = round(work.rate * self.steady_seconds / (1 - SETTLING))
            return Topic(self.rig, f"{name}-{time.monotonic_ns()}", work, records, self.seed)
        if work.name not in self._topics:
            records = max(round(self.records * work.scale), 1)
            topic = Topic(self.rig, name, work, records, self.seed)
            topic.fill(self.peer_share)
            self._note_size(topic)
            self._topics[work.name] = topic
        return self._topics[work.name]

    def _note_size(self, topic: Topic) -> None:
        size = {"records": topic.records, "bytes": topic.size, "tail": topic.tail.records}
        self.results.topics[topic.workload.name] = size

    def _recover(self, contender: Contender) -> None:
        contender.close()
        server = self.rig.clickhouse
        if isinstance(server, ClickHouseServer) and server.child.wait() is not None:
            server.start()
            self.rig.sql("DROP TABLE IF EXISTS queue SYNC")


def _part_way(deadline: float, share: float) -> float:
    now = time.monotonic()
    return now + (deadline - now) * share


def _briefly(figures: Figures) -> str:
    return ", ".join(f"{name} {value:,.0f}" for name, value in figures.items())
