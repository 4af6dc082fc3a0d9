# SPDX-License-Identifier: Apache-2.0
"""The ratios that are reported, and the project's targets for them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .pipeline import BUFFER_TIME_MS, MEMORY_MIB
from .ratio import Estimate, Ratio
from .results import Case, Results
from .workload import (
    AVRO,
    BACKLOG,
    CONTESTED,
    JSON,
    MANY_PARTITIONS,
    PROTOBUF,
    SPARSE,
    STEADY,
    WIDE,
    Workload,
)

_FAR = 1.25  # times a limit, or a limit this many times

AS_JSON = [work for work in CONTESTED if work.shape.format == "json"]


def case(work: Workload, contender: str = "millrace") -> Case:
    return work.name, contender


def replay(work: Workload, contender: str) -> Case:
    """A contender that reads no topic, so all workloads with the event's rows share its runs."""
    return case(JSON if work.shape.columns is JSON.shape.columns else work, contender)


def against(work: Workload, other: str, figure: str) -> Ratio:
    return Ratio(figure, [case(work)], [case(work, other)])


def sending_against_floor(work: Workload) -> Ratio:
    """The least that against(work, "floor", "cpu") can be."""
    floor = case(work, "floor")
    return Ratio("cpu", [floor, replay(work, "send")], [floor])


def against_lower_bound(work: Workload) -> Ratio:
    return Ratio("total", [case(work)], [case(work, "floor"), replay(work, "insert")])


def native_against_lower_bound(work: Workload) -> Ratio:
    """The least that against_lower_bound(work) can be."""
    floor = case(work, "floor")
    return Ratio("total", [floor, replay(work, "native")], [floor, replay(work, "insert")])


@dataclass(frozen=True)
class Target:
    title: str
    limit: float
    ratios: Mapping[str, Ratio]  # for each workload that it covers
    unit: str = ""
    ceiling: bool = False  # which no single run may pass

    def measure(self, results: Results) -> dict[str, Estimate]:
        known = {}
        for name, ratio in self.ratios.items():
            if found := ratio.estimate(results):
                worst = max(ratio.values(results))
                known[name] = Estimate(worst, worst, worst, found.rounds) if self.ceiling else found
        return known

    def verdict(self, results: Results) -> str:
        known = self.measure(results)
        if not known:
            return "not measured"

        def which(names: list[str]) -> str:
            return f" for {', '.join(names)}" if len(names) < len(self.ratios) else ""

        missed = [name for name, one in known.items() if one.middle > self.limit]
        unsure = [name for name, one in known.items() if one.low <= self.limit < one.high]
        absent = [name for name in self.ratios if name not in known]
        clauses = [f"**missed**{which(missed)}" if missed else "met"]
        if unsure:
            clauses.append(f"within the noise{which(unsure)}")
        if absent:
            clauses.append(f"not measured{which(absent)}")
        return "; ".join(clauses)


def _each(works: Iterable[Workload], other: str, figure: str) -> dict[str, Ratio]:
    return {work.name: against(work, other, figure) for work in works}


def _growth(large: Workload, small: Workload) -> dict[str, Ratio]:
    """Of the cost of a value. Both sparse shapes fill the same share of their columns."""
    narrowing = len(small.shape.columns) / len(large.shape.columns)
    return {large.name: Ratio("cpu", [case(large)], [case(small)], narrowing)}


def _on_json(contender: str, base: str, figure: str = "cpu") -> Ratio:
    return Ratio(figure, [case(JSON, contender)], [case(JSON, base)])


TARGETS = [
    Target("CPU against the Java connector", 0.1, _each(CONTESTED, "connector", "cpu")),
    Target("Peak memory against the Java connector", 0.1, _each(CONTESTED, "connector", "memory")),
    Target("CPU against the floor, JSON", 2.5, _each([JSON], "floor", "cpu")),
    Target("CPU against the floor, Avro", 2, _each([AVRO], "floor", "cpu")),
    Target("CPU against the floor, Protobuf", 2, _each([PROTOBUF], "floor", "cpu")),
    Target("Total CPU against the Kafka engine", 0.25, _each(CONTESTED, "engine", "total")),
    Target(
        "Total CPU against the engine's lower bound",
        0.5,
        {work.name: against_lower_bound(work) for work in AS_JSON},
    ),
    Target("CPU of two workers against one", 1.1, {JSON.name: _on_json("two-workers", "null")}),
    Target("CPU per value, ten times the backlog", 1.2, _growth(BACKLOG, JSON)),
    Target("CPU per value, 256 partitions against 16", 1.2, _growth(MANY_PARTITIONS, JSON)),
    Target("CPU per value, ten times the columns", 1.2, _growth(WIDE, SPARSE)),
    Target(
        "Highest memory in those three",
        MEMORY_MIB,
        {work.name: Ratio("memory", [case(work)]) for work in [BACKLOG, MANY_PARTITIONS, WIDE]},
        " MiB",
        ceiling=True,
    ),
    Target(
        "Latency, 99th percentile",
        BUFFER_TIME_MS + 100,
        {STEADY.name: Ratio("p99", [case(STEADY)])},
        " ms",
    ),
]

COMPARISONS = {
    "CPU, exactly-once against at-least-once": _on_json("millrace", "at-least-once"),
    "CPU, three transforms against none": _on_json("transforms", "no-transforms"),
    "ClickHouse's CPU in the same runs": _on_json("transforms", "no-transforms", "server"),
    "CPU, Avro against JSON": Ratio("cpu", [case(AVRO)], [case(JSON)]),
    "CPU, Protobuf against JSON": Ratio("cpu", [case(PROTOBUF)], [case(JSON)]),
    'CPU, Avro with `schema_id = "prefix"` against without': Ratio(
        "cpu", [case(AVRO, "prefix")], [case(AVRO)]
    ),
    "Total CPU, with a merge against without": _on_json("merged", "millrace", "total"),
    "Rate, into a Null table against the floor": _on_json("null", "floor", "rate"),
    "CPU, against the connector passing text through": against(JSON, "connector-text", "cpu"),
    "Total CPU in the same runs": against(JSON, "connector-text", "total"),
    "Memory, against the connector in a small heap": against(JSON, "connector-small", "memory"),
}


def is_near_a_limit(results: Results, cases: Iterable[Case]) -> bool:
    """Whether more rounds of these cases could change a verdict."""
    within = set(cases)
    return any(
        target.limit / _FAR < one.middle < target.limit * _FAR or one.low <= target.limit < one.high
        for target in TARGETS
        for name, one in target.measure(results).items()
        if target.ratios[name].cases <= within
    )
