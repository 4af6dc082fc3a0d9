# SPDX-License-Identifier: Apache-2.0
"""The one estimator behind every ratio: the median of the rounds' own ratios.

Dividing within a round cancels a change of the machine's speed that lasts for the round. The median
ignores the rounds that one falls inside, and its interval assumes no distribution.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from statistics import median

from .results import Case, Results, label

_RISK = 0.05  # that the interval misses the true median


@dataclass(frozen=True)
class Estimate:
    middle: float
    low: float
    high: float
    rounds: int


def estimate(values: Sequence[float]) -> Estimate:
    """With the sign test's interval. Under six values, that is their range and is less sure."""
    ordered, count = sorted(values), len(values)

    def risk(trimmed: int) -> float:
        """That no more than `trimmed` values fall on one side of the true median."""
        return 2 * sum(comb(count, below) for below in range(trimmed + 1)) / (1 << count)

    trimmed = 0
    while risk(trimmed + 1) <= _RISK:
        trimmed += 1
    return Estimate(median(ordered), ordered[trimmed], ordered[-1 - trimmed], count)


@dataclass(frozen=True)
class Ratio:
    """Of a figure, summed over the cases of each side. With no `bottom`, it is the figure."""

    figure: str
    top: Sequence[Case]
    bottom: Sequence[Case] = ()
    scale: float = 1

    @property
    def cases(self) -> set[Case]:
        return {*self.top, *self.bottom}

    def values(self, results: Results) -> list[float]:
        """One for each round that ran all of its cases."""
        values = []
        for runs in results.rounds:
            if all(self.figure in runs.get(label(case), {}) for case in self.cases):
                top, bottom = (
                    sum(runs[label(case)][self.figure] for case in side)
                    for side in (self.top, self.bottom)
                )
                values.append(self.scale * top / (bottom if self.bottom else 1))
        return values

    def estimate(self, results: Results) -> Estimate | None:
        values = self.values(results)
        return estimate(values) if values else None
