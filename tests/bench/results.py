# SPDX-License-Identifier: Apache-2.0
"""What a benchmark measured, kept in a JSON file as it comes."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Self

# Of one run. cpu, server and total are ns a record, memory is MiB, rate is records a second,
# start, p50 and p99 are ms, and parts is a count. A figure that does not apply is absent.
Figures = dict[str, float]
Case = tuple[str, str]  # the names of a workload and a contender
Round = dict[str, Figures]  # runs made back to back, by label() and in their order

TOP = Path(__file__).parents[2]
DEFAULT_FILE = TOP / "build/bench/results.json"


def label(case: Case) -> str:
    return ", ".join(case)


@dataclass
class Results:
    setup: dict[str, str] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)  # of the contenders, by name
    topics: dict[str, dict[str, int]] = field(default_factory=dict)  # records and bytes
    rounds: list[Round] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # by label()

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".new")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n")
        draft.replace(path)

    def runs(self, case: Case) -> list[Figures]:
        return [runs[label(case)] for runs in self.rounds if label(case) in runs]

    def values(self, case: Case, figure: str) -> list[float]:
        return [run[figure] for run in self.runs(case) if figure in run]

    def median(self, case: Case, figure: str) -> float | None:
        values = self.values(case, figure)
        return median(values) if values else None
