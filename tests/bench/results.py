# SPDX-License-Identifier: Apache-2.0
"""What a benchmark measured, kept in a JSON file as it comes."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Self

# Of one run. cpu, server and total are ns a record, memory is MiB, rate is records a second,
# p50 and p99 are ms, and parts is a count. A figure that does not apply is absent.
Figures = dict[str, float]
Case = tuple[str, str]  # the names of a workload and a contender

DEFAULT_FILE = Path("build/bench/results.json")


def label(case: Case) -> str:
    return ", ".join(case)


@dataclass
class Results:
    setup: dict[str, str] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)  # of the contenders, by name
    topics: dict[str, dict[str, int]] = field(default_factory=dict)  # records, bytes and tail
    runs: dict[str, dict[str, list[Figures]]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # by label()

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".new")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n")
        draft.replace(path)

    def update(self, later: Self) -> None:
        """Takes the later runs of each case that it has, in place of these."""
        commands = filter(None, (one.setup.get("Command") for one in (self, later)))
        self.setup |= later.setup | {"Command": ", then ".join(commands)}
        self.titles |= later.titles
        self.topics |= later.topics
        for work, runs in later.runs.items():
            self.runs.setdefault(work, {}).update(runs)
            for contender in runs:
                self.failures.pop(label((work, contender)), None)
        self.failures |= later.failures

    def add(self, case: Case, figures: Figures) -> None:
        self.runs.setdefault(case[0], {}).setdefault(case[1], []).append(figures)

    def values(self, case: Case, figure: str) -> list[float]:
        runs = self.runs.get(case[0], {}).get(case[1], [])
        return [run[figure] for run in runs if figure in run]

    def median(self, case: Case, figure: str) -> float | None:
        values = self.values(case, figure)
        return median(values) if values else None

    def ratio(self, case: Case, base: Case, figure: str) -> float | None:
        """Of the medians, so that a reader can check it against the tables."""
        one, other = self.median(case, figure), self.median(base, figure)
        return one / other if one is not None and other else None
