# SPDX-License-Identifier: Apache-2.0
"""Runs trials in rounds, within a budget of time."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from lab import ClickHouseServer, Rig

from .contender import Contender, Usage, per_record, run_backlog, start_up
from .latency import SETTLING, run_steady
from .results import Case, Figures, Results, Round, label
from .targets import is_near_a_limit
from .trials import FEWEST_FOR_AN_INTERVAL, Trial
from .workload import WORKLOADS, Topic, Workload

_JVM_SHARE = 0.4  # of the time, at most


@dataclass
class Schedule:
    rig: Rig
    contenders: Mapping[str, Contender]
    results: Results
    file: Path
    records: int
    peer_share: float
    rounds: int
    steady_seconds: float
    seed: int
    _topics: dict[str, Topic] = field(default_factory=dict)
    _start_ups: dict[Case, Usage] = field(default_factory=dict)

    def run(self, trials: Sequence[Trial], deadline: float) -> None:
        """A JVM's trials come together, so that it warms up once and idles beside no other."""
        now = time.monotonic()
        jvm_deadline = now + (deadline - now) * _JVM_SHARE
        with_jvm = sorted(filter(self._jvm, trials), key=self._jvm)
        for (contender, _), group in groupby(with_jvm, self._jvm):
            self._take_turns(list(group), deadline, jvm_deadline)
            self.contenders[contender].close()
        self._take_turns([trial for trial in trials if not self._jvm(trial)], deadline, deadline)

    def check(self, trials: Sequence[Trial]) -> None:
        """Runs each case once."""
        runs: Round = {}
        for case in dict.fromkeys(case for trial in trials for case in trial.cases):
            self._run(case, runs)
            self.contenders[case[1]].close()
        self.results.rounds.append(runs)

    def _jvm(self, trial: Trial) -> tuple[str, ...]:
        """The contender and the shape that it is warmed up for; empty if the trial has none."""
        for work, contender in trial.cases:
            if self.contenders[contender].jvm:
                return contender, WORKLOADS[work].shape.name
        return ()

    def _take_turns(self, trials: Sequence[Trial], deadline: float, extras_until: float) -> None:
        """The first round of each is run whatever the time."""
        for done in range(self.rounds):
            for trial in trials:
                now = time.monotonic()
                planned = done < trial.rounds and now < deadline
                extra = done < FEWEST_FOR_AN_INTERVAL and now < extras_until
                if not done or planned or (extra and is_near_a_limit(self.results, trial.cases)):
                    self._round(trial.cases[:: -1 if done % 2 else 1])

    def _round(self, cases: Sequence[Case]) -> None:
        for case in cases:  # first, so that nothing slow comes between the runs
            if self._is_sound(case) and case not in self._start_ups:
                self._measure_start_up(case)
        runs: Round = {}
        for case in filter(self._is_sound, cases):
            self._run(case, runs)
        self.results.rounds.append(runs)
        self.results.save(self.file)

    def _is_sound(self, case: Case) -> bool:
        return label(case) not in self.results.failures

    def _measure_start_up(self, case: Case) -> None:
        work, contender = WORKLOADS[case[0]], self.contenders[case[1]]
        if not work.rate:
            with self._attempt(case):
                self._start_ups[case] = start_up(self.rig, contender, self._topic(work))

    def _run(self, case: Case, runs: Round) -> None:
        work, contender = WORKLOADS[case[0]], self.contenders[case[1]]
        with self._attempt(case):
            topic = self._topic(work)
            contender.prepare(self.rig, topic)
            began = time.monotonic()
            if work.rate:
                figures = run_steady(self.rig, contender, topic)
            else:
                part = topic.tail if contender.peer else topic
                usage = run_backlog(self.rig, contender, part)
                figures = per_record(usage, self._start_ups.get(case, {}), part.records)
            took = time.monotonic() - began
            print(f"{label(case)}: {_briefly(figures)} ({took:.1f} s)", file=sys.stderr)
            runs[label(case)] = figures
            self.results.topics[work.name] = {"records": topic.records, "bytes": topic.size}

    @contextmanager
    def _attempt(self, case: Case) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # whatever it is, the other contenders are still worth having
            reason = self.results.failures[label(case)] = f"{type(error).__name__}: {error}"[:3000]
            print(f"FAILED {label(case)}: {reason}", file=sys.stderr)
            self._recover(self.contenders[case[1]])

    def _topic(self, work: Workload) -> Topic:
        name = f"{self.rig.name}-{work.name}"
        if work.rate:
            records = round(work.rate * self.steady_seconds / (1 - SETTLING))
            return Topic(self.rig, f"{name}-{time.monotonic_ns()}", work, records, self.seed)
        if work.name not in self._topics:
            records = max(round(self.records * work.scale), 1)
            topic = Topic(self.rig, name, work, records, self.seed)
            topic.fill(self.peer_share)
            self._topics[work.name] = topic
        return self._topics[work.name]

    def _recover(self, contender: Contender) -> None:
        contender.close()
        server = self.rig.clickhouse
        if isinstance(server, ClickHouseServer) and server.child.wait() is not None:
            server.start()
            self.rig.sql("DROP TABLE IF EXISTS queue SYNC")


def _briefly(figures: Figures) -> str:
    return ", ".join(f"{name} {value:,.0f}" for name, value in figures.items())
