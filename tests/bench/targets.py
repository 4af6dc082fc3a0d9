# SPDX-License-Identifier: Apache-2.0
"""The project's performance targets, judged against a set of results."""

from collections.abc import Mapping
from dataclasses import dataclass

from . import workload
from .pipeline import BUFFER_TIME_MS, MEMORY_MIB
from .results import Results
from .workload import BACKLOG, CONTESTED, JSON, MANY_PARTITIONS, SPARSE, STEADY, WIDE, Workload


@dataclass
class Target:
    title: str
    limit: float
    measured: Mapping[str, float | None]  # for each workload that it covers
    style: str = "{:.2f}"

    @property
    def known(self) -> dict[str, float]:
        return {name: value for name, value in self.measured.items() if value is not None}

    @property
    def verdict(self) -> str:
        missed = [name for name, value in self.known.items() if value > self.limit]
        absent = [name for name in self.measured if name not in self.known]
        if not self.known:
            return "not measured"
        verdict = "**missed**" if missed else "met"
        if 0 < len(missed) < len(self.known):
            verdict += f" for {', '.join(missed)}"
        return verdict + (f"; not measured for {', '.join(absent)}" if absent else "")


def against(results: Results, work: Workload, other: str, figure: str) -> float | None:
    return results.ratio((work.name, "millrace"), (work.name, other), figure)


def lower_bound(results: Results, work: Workload) -> float | None:
    """The least CPU that the Kafka engine could spend on a JSON workload."""
    same_messages = JSON if work.shape is JSON.shape else work
    floor = results.median((work.name, "floor"), "cpu")
    insert = results.median((same_messages.name, "insert"), "server")
    return floor + insert if floor and insert else None


def against_lower_bound(results: Results, work: Workload) -> float | None:
    total, bound = results.median((work.name, "millrace"), "total"), lower_bound(results, work)
    return total / bound if total and bound else None


def judge(results: Results) -> list[Target]:
    def each(other: str, figure: str, works: list[Workload]) -> dict[str, float | None]:
        return {work.name: against(results, work, other, figure) for work in works}

    def growth(large: Workload, small: Workload) -> dict[str, float | None]:
        """Of the cost of a value. Both sparse shapes fill the same share of their columns."""
        ratio = results.ratio((large.name, "millrace"), (small.name, "millrace"), "cpu")
        widening = len(large.shape.columns) / len(small.shape.columns)
        return {large.name: ratio and ratio / widening}

    def peak(work: Workload) -> float | None:
        return max(results.values((work.name, "millrace"), "memory"), default=None)

    bounded = [work for work in CONTESTED if work.shape.format == "json"]
    two_workers = results.ratio((JSON.name, "two-workers"), (JSON.name, "null"), "cpu")
    return [
        Target(
            "CPU against the Java connector", 0.1, each("connector", "cpu", CONTESTED), "{:.3f}"
        ),
        Target(
            "Peak memory against the Java connector",
            0.1,
            each("connector", "memory", CONTESTED),
            "{:.3f}",
        ),
        Target("CPU against the floor, JSON", 2.5, each("floor", "cpu", [JSON])),
        Target("CPU against the floor, Avro", 2, each("floor", "cpu", [workload.AVRO])),
        Target("CPU against the floor, Protobuf", 2, each("floor", "cpu", [workload.PROTOBUF])),
        Target("Total CPU against the Kafka engine", 0.25, each("engine", "total", CONTESTED)),
        Target(
            "Total CPU against the engine's lower bound",
            0.5,
            {work.name: against_lower_bound(results, work) for work in bounded},
        ),
        Target("CPU of two workers against one", 1.1, {JSON.name: two_workers}),
        Target("CPU per value, ten times the backlog", 1.2, growth(BACKLOG, JSON)),
        Target("CPU per value, 256 partitions against 16", 1.2, growth(MANY_PARTITIONS, JSON)),
        Target("CPU per value, ten times the columns", 1.2, growth(WIDE, SPARSE)),
        Target(
            "Highest memory in those three",
            MEMORY_MIB,
            {work.name: peak(work) for work in [BACKLOG, MANY_PARTITIONS, WIDE]},
            "{:,.0f} MiB",
        ),
        Target(
            "Latency, 99th percentile",
            BUFFER_TIME_MS + 100,
            {STEADY.name: results.median((STEADY.name, "millrace"), "p99")},
            "{:,.0f} ms",
        ),
    ]
