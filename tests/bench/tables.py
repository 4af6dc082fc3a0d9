# SPDX-License-Identifier: Apache-2.0
"""Results as Markdown, for the terminal and for the docs."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from statistics import median

from . import targets
from .ratio import Estimate, Ratio
from .results import Results
from .targets import Target, against, case
from .workload import BACKLOG, CONTESTED, JSON, STEADY, WORKLOADS, Workload

# The heading of each figure, and how many of its units make one of the heading's.
_BACKLOG_FIGURES = {
    "cpu": ("Mover, µs", 1000),
    "server": ("ClickHouse, µs", 1000),
    "rate": ("1,000 records/s", 1000),
    "memory": ("Peak MiB", 1),
    "parts": ("Parts", 1),
    "start": ("Start-up, ms", 1),
}
_STEADY_FIGURES = {
    "p50": ("Median, ms", 1),
    "p99": ("99th percentile, ms", 1),
    "parts": ("Parts", 1),
}
_PEERS: dict[str, Callable[[Workload], Ratio]] = {
    "Connector's CPU": partial(against, other="connector", figure="cpu"),
    "Connector's memory": partial(against, other="connector", figure="memory"),
    "Engine's total CPU": partial(against, other="engine", figure="total"),
}
_BOUNDS: dict[str, Callable[[Workload], Ratio]] = {
    "CPU against the floor": partial(against, other="floor", figure="cpu"),
    "Least, with LZ4": targets.sending_against_floor,
    "Total against the lower bound": targets.against_lower_bound,
    "Least, for any mover": targets.native_against_lower_bound,
}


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


def _number(value: float) -> str:
    decimals = sum(value < step for step in (100, 10, 0.3))
    return f"{value:,.{decimals}f}"


def _bracketed(values: Iterable[float], spell: Callable[[float], str] = _number) -> str:
    middle, low, high = map(spell, values)
    return middle if low == high else f"{middle} ({low}–{high})"


def _spread(values: Sequence[float], unit: int) -> str:
    if not values:
        return "–"
    picked = (pick(values) / unit for pick in (median, min, max))
    return _bracketed(picked, "{:,.0f}".format if unit == 1 else _number)


def _estimate(one: Estimate | None) -> str:
    return f"{_bracketed([one.middle, one.low, one.high])} ×{one.rounds}" if one else "–"


def _target(results: Results, target: Target) -> list[str]:
    known = sorted(target.measure(results).values(), key=lambda one: one.middle)
    if len(known) > 1:
        measured = f"{_number(known[0].middle)} to {_number(known[-1].middle)}"
    else:
        measured = _estimate(known[0] if known else None)
    return [target.title, f"{target.limit:,}{target.unit}", measured, target.verdict(results)]


def _by_workload(results: Results, columns: Mapping[str, Callable[[Workload], Ratio]]) -> str:
    rows = []
    for work in CONTESTED:
        estimates = [ratio(work).estimate(results) for ratio in columns.values()]
        if any(estimates):
            rows.append([f"`{work.name}`", *map(_estimate, estimates)])
    return _table(["", *columns], rows) if rows else "Not measured."


def _comparisons(results: Results) -> str:
    estimates = {title: ratio.estimate(results) for title, ratio in targets.COMPARISONS.items()}
    rows = [[title, _estimate(one)] for title, one in estimates.items() if one]
    return _table(["", "Ratio"], rows) if rows else "Not measured."


def _figures(results: Results, works: list[Workload], shown: Mapping[str, tuple[str, int]]) -> str:
    rows = []
    for work in works:
        if not (topic := results.topics.get(work.name)):
            continue
        size = f"{topic['records']:,} × {topic['bytes'] / topic['records']:,.0f} B"
        rows.append([f"**`{work.name}`**: {size}", *[""] * (len(shown) + 1)])
        for name, title in results.titles.items():
            if runs := results.runs(one := case(work, name)):
                cells = (_spread(results.values(one, of), unit) for of, (_, unit) in shown.items())
                rows.append([title, *cells, str(len(runs))])
    return _table(["", *(head for head, _ in shown.values()), "Runs"], rows) if rows else ""


def page(results: Results) -> str:
    sections = [
        "\n".join(f"- {name}: {value}" for name, value in results.setup.items()),
        "## Targets",
        "A [ratio](#ratios) reads: median (interval) ×rounds. A span is over the workloads.",
        _table(
            ["Target", "At most", "Measured", "Verdict"],
            (_target(results, target) for target in targets.TARGETS),
            left=(0, 3),
        ),
        "## Against the peers",
        _by_workload(results, _PEERS),
        "## Against the bounds",
        "Each ratio is followed by [the least that it could be](#bounds).",
        _by_workload(results, _BOUNDS),
        "## Other comparisons",
        _comparisons(results),
        "## Figures",
        "Each is the median of the runs, with the lowest and highest. CPU time is per record.",
        _figures(results, [work for work in WORKLOADS.values() if not work.rate], _BACKLOG_FIGURES),
        _figures(results, [STEADY], _STEADY_FIGURES),
    ]
    if results.failures:
        lines = (f"- {name}: {why.splitlines()[0][:300]}" for name, why in results.failures.items())
        sections += ["## Failed runs", "\n".join(lines)]
    return "\n\n".join(filter(None, sections))


def headline(results: Results) -> str:
    """A few sentences on the JSON event. They name only the peers that were measured."""
    cpu, rate, memory = (results.median(case(JSON), figure) for figure in ("cpu", "rate", "memory"))
    if not (cpu and rate and memory):
        return ""
    rate = results.median(case(BACKLOG), "rate") or rate  # a short run's last insert slows it

    def ratio(other: str, figure: str) -> float | None:
        found = against(JSON, other, figure).estimate(results)
        return found.middle if found else None

    topic = results.topics[JSON.name]
    sentences = [
        f"A {topic['bytes'] / topic['records']:.0f}-byte JSON event costs millrace"
        f" {cpu / 1000:.1f} µs of CPU from Kafka into MergeTree, exactly once, at"
        f" {round(rate, -3):,.0f} records a second in {memory:.0f} MiB."
    ]
    if floor := ratio("floor", "cpu"):
        sentences.append(f"That is {floor:.1f} times the CPU of a bare librdkafka loop.")
    if (java_cpu := ratio("connector", "cpu")) and (java_memory := ratio("connector", "memory")):
        sentences.append(
            "The Java connector, with Connect's JSON converter and default heap, takes"
            f" {1 / java_cpu:.0f} times millrace's CPU and {1 / java_memory:.0f} times its memory."
        )
    if (text := ratio("connector-text", "cpu")) and (small := ratio("connector-small", "memory")):
        sentences.append(
            f"It takes {1 / text:.1f} times the CPU if it passes the text on unparsed, and"
            f" {1 / small:.0f} times the memory in a 256 MiB heap."
        )
    return textwrap.fill(" ".join(sentences), 100)
