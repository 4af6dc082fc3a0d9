# SPDX-License-Identifier: Apache-2.0
"""The memory ceiling: the quick ones of scripts/memory's scenarios, and what is refused."""

import os
import re
from pathlib import Path

import pytest

from ceiling.scenarios import SCENARIOS, compressed_midway
from ceiling.trial import MIB, Trial
from lab import Rig

MEMORY = 40


def sanitized() -> bool:
    return re.search(rb"__[at]san_init", Path(os.environ["MILLRACE"]).read_bytes()) is not None


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_a_topic_that_turns_highly_compressed_loses_nothing(rig: Rig, codec):
    """One fetch brings far more than fits, so batches are turned away and fetched again."""
    trial = Trial(rig, MEMORY, 2 * MEMORY * MIB)
    compressed_midway(trial, codec, partitions=1)
    assert trial.held() or sanitized(), f"the peak was {trial.peak:.0f} MiB"


@pytest.mark.parametrize("name", ["java-fetch-sizes", "large-headers"])
def test_the_ceiling_holds_while_inserts_are_refused(rig: Rig, name):
    if sanitized():
        pytest.skip("a sanitizer's own memory would be measured")
    trial = Trial(rig, MEMORY, 2 * MEMORY * MIB)
    SCENARIOS[name](trial)
    assert trial.held(), f"the peak was {trial.peak:.0f} MiB"


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_ceiling_too_small_is_refused_with_one_that_will_do(rig: Rig, command):
    file = rig.config("workers = 8;", top='memory = "32MiB";')
    refusal = rig.millrace(command, file, status=2).stderr
    least = re.search(r"memory is 32MiB, too small for 8 workers.* at least (\d+)MiB", refusal)
    assert least, refusal
    rig.millrace("check", rig.config("workers = 8;", top=f'memory = "{least[1]}MiB";'))
