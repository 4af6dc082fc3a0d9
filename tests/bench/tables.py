# SPDX-License-Identifier: Apache-2.0
"""Results as Markdown, for the terminal and for the docs."""

import textwrap
from collections.abc import Iterable, Sequence
from statistics import median

from . import targets
from .results import Results
from .workload import CONTESTED, STEADY, WORKLOADS

_BACKLOG_FIGURES = {
    "cpu": "Mover, ns",
    "server": "ClickHouse, ns",
    "rate": "Records/s",
    "memory": "Peak MiB",
    "parts": "Parts",
}
_STEADY_FIGURES = {"p50": "Median, ms", "p99": "99th percentile, ms", "parts": "Parts"}
_JSON = ("json", "millrace")
_COMPARISONS = [
    ("CPU, exactly-once against at-least-once", _JSON, ("json", "at-least-once"), "cpu"),
    ("CPU, three transforms against none", ("json", "transforms"), _JSON, "cpu"),
    ("CPU, Avro against JSON", ("avro", "millrace"), _JSON, "cpu"),
    ('CPU, Avro with `schema_id = "prefix"` against JSON', ("avro", "prefix"), _JSON, "cpu"),
    ("CPU, Protobuf against JSON", ("protobuf", "millrace"), _JSON, "cpu"),
    ("Rate, into a Null table against the floor", ("json", "null"), ("json", "floor"), "rate"),
    ("CPU, against the connector passing text through", _JSON, ("json", "connector-text"), "cpu"),
    ("Total CPU, against the same", _JSON, ("json", "connector-text"), "total"),
    ("Memory, against the connector in a small heap", _JSON, ("json", "connector-small"), "memory"),
]


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """Padded, so that it also reads well as text. `left` are the columns that hold words."""
    lines = [heads, *rows]
    widths = [max(3, *(len(line[n]) for line in lines)) for n in range(len(heads))]
    rule = [":".ljust(w, "-") if n in left else ":".rjust(w, "-") for n, w in enumerate(widths)]

    def padded(line: Sequence[str]) -> str:
        cells = zip(line, widths, strict=True)
        texts = (c.ljust(w) if n in left else c.rjust(w) for n, (c, w) in enumerate(cells))
        return f"| {' | '.join(texts)} |"

    return "\n".join(map(padded, [heads, rule, *lines[1:]]))


def _spread(values: Sequence[float]) -> str:
    if not values:
        return "–"
    low, middle, high = (f"{pick(values):,.0f}" for pick in (min, median, max))
    return middle if low == high else f"{middle} ({low}–{high})"


def _ratio(value: float | None) -> str:
    return "–" if value is None else f"{value:.{3 if value < 0.2 else 2}f}"


def _workload(results: Results, name: str) -> str:
    figures = _STEADY_FIGURES if name == STEADY.name else _BACKLOG_FIGURES
    runs, topic = results.runs[name], results.topics[name]
    rows = [
        [
            title,
            *(_spread(results.values((name, contender), figure)) for figure in figures),
            str(len(runs[contender])),
        ]
        for contender, title in results.titles.items()
        if contender in runs
    ]
    size = f"{topic['records']:,} records of {topic['bytes'] / topic['records']:,.0f} bytes"
    if topic["tail"] < topic["records"] and runs.keys() & {"connector", "engine", "insert"}:
        size += f"; the peers read the last {topic['tail']:,}"
    table = _table(["", *figures.values(), "Runs"], rows)
    return f"### {WORKLOADS[name].title}\n\n`{name}`: {size}.\n\n{table}"


def _ratios(results: Results) -> str:
    rows = [
        [
            f"`{work.name}`",
            _ratio(targets.against(results, work, "floor", "cpu")),
            _ratio(targets.against(results, work, "connector", "cpu")),
            _ratio(targets.against(results, work, "connector", "memory")),
            _ratio(targets.against(results, work, "engine", "total")),
            _ratio(targets.against_lower_bound(results, work)),
        ]
        for work in CONTESTED
        if work.name in results.runs
    ]
    heads = ["Floor's CPU", "Connector's CPU", "Connector's memory", "Engine's total CPU"]
    return _table(["millrace over the", *heads, "Engine's lower bound"], rows)


def _comparisons(results: Results) -> str:
    ratios = ((title, results.ratio(one, base, of)) for title, one, base, of in _COMPARISONS)
    return _table(["", "Ratio"], ([title, _ratio(r)] for title, r in ratios if r is not None))


def _targets(results: Results) -> str:
    rows = []
    for target in targets.judge(results):
        values = sorted(target.known.values())
        ends = dict.fromkeys(map(target.style.format, values[:1] + values[-1:]))
        limit = target.style.format(target.limit)
        rows.append([target.title, limit, " to ".join(ends) or "–", target.verdict])
    return _table(["Target", "At most", "Measured", "Verdict"], rows, left=(0, 3))


def page(results: Results) -> str:
    sections = [
        "## Figures",
        "\n".join(f"- {name}: {value}" for name, value in results.setup.items()),
        "Each figure is the median of the runs, with the lowest and highest in brackets.\n"
        "CPU time is per record.",
        *(_workload(results, name) for name in WORKLOADS if name in results.runs),
        "## Ratios",
        _ratios(results),
        _comparisons(results),
        "## Targets",
        _targets(results),
    ]
    if results.failures:
        lines = (f"- {case}: {why.splitlines()[0][:300]}" for case, why in results.failures.items())
        sections += ["## Failed runs", "\n".join(lines)]
    return "\n\n".join(sections)


def headline(results: Results) -> str:
    """A few sentences on the JSON event. They name only the peers that were measured."""
    cpu, rate, memory = (results.median(_JSON, figure) for figure in ("cpu", "rate", "memory"))
    if not (cpu and rate and memory):
        return ""
    topic = results.topics["json"]
    sentences = [
        f"A {topic['bytes'] / topic['records']:.0f}-byte JSON event costs millrace"
        f" {cpu / 1000:.1f} µs of CPU from Kafka into MergeTree, exactly once, at"
        f" {round(rate, -3):,.0f} records a second in {memory:.0f} MiB."
    ]
    if floor := results.ratio(_JSON, ("json", "floor"), "cpu"):
        sentences.append(f"That is {floor:.1f} times the CPU of a bare librdkafka loop.")
    java_cpu, java_memory = (
        results.ratio(("json", "connector"), _JSON, figure) for figure in ("cpu", "memory")
    )
    if java_cpu and java_memory:
        sentences.append(
            "The Java connector, with Connect's JSON converter and default heap, takes"
            f" {java_cpu:.1f} times millrace's CPU and {java_memory:.1f} times its memory."
        )
    return textwrap.fill(" ".join(sentences), 100)
