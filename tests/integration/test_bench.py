# SPDX-License-Identifier: Apache-2.0
"""The benchmark's arithmetic and plan. `scripts/bench --check` runs its contenders."""

import pytest

from bench import targets, trials
from bench.contender import per_record
from bench.ratio import Estimate, Ratio, estimate
from bench.results import Results

pytestmark = pytest.mark.plain

A, B = ("w", "a"), ("w", "b")
A_OVER_B = Ratio("cpu", [A], [B])


def paired(*pairs):
    return Results(rounds=[{"w, a": {"cpu": a}, "w, b": {"cpu": b}} for a, b in pairs])


@pytest.mark.parametrize(
    ("count", "low", "high"),
    [(1, 1, 1), (5, 1, 5), (8, 1, 8), (9, 2, 8), (20, 6, 15), (60, 22, 39)],
)
def test_the_interval_has_the_ranks_of_the_sign_test(count, low, high):
    assert estimate(range(count, 0, -1)) == Estimate((count + 1) / 2, low, high, count)


def test_a_ratio_pairs_runs_of_one_round_only():
    results = paired((2, 1), (6, 3), (9, 1))
    results.rounds += [{"w, a": {"cpu": 100}}, {"w, b": {"cpu": 100}}]
    assert A_OVER_B.estimate(results) == Estimate(2, 2, 9, 3)
    assert Ratio("cpu", [A, B], [B], 0.5).values(results) == [1.5, 1.5, 5]


@pytest.mark.parametrize(
    ("limit", "verdict"),
    [
        (3, "met"),
        (2.5, "met; within the noise"),
        (1.5, "**missed**; within the noise"),
        (0.5, "**missed**"),
    ],
)
def test_a_verdict_owns_up_to_noise(limit, verdict):
    target = targets.Target("", limit, {"w": A_OVER_B})
    assert target.verdict(paired((1, 1), (2, 1), (3, 1))) == verdict


def test_start_up_is_taken_off_times_but_not_memory():
    usage = {"cpu": 3, "server": 5, "seconds": 6, "memory": 50}
    fixed = {"cpu": 1, "server": 1, "seconds": 1, "memory": 10}
    assert per_record(usage, fixed, 10**9) == pytest.approx(
        {"cpu": 2, "server": 4, "total": 6, "rate": 2e8, "memory": 50, "start": 2000}
    )
    assert per_record(fixed, usage, 1).keys() == {"memory", "start"}


def test_every_reported_ratio_has_a_trial():
    ratios = [
        *(ratio for target in targets.TARGETS for ratio in target.ratios.values()),
        *targets.COMPARISONS.values(),
        *map(targets.sending_against_floor, targets.CONTESTED),
        *map(targets.native_against_lower_bound, targets.AS_JSON),
    ]
    planned = [set(trial.cases) for trial in trials.select(lambda _: True)]
    assert [one for one in ratios if not any(one.cases <= cases for cases in planned)] == []
