# SPDX-License-Identifier: Apache-2.0
"""The SQLite example, which only declares deduplication, gets exactly-once from the core."""

import pytest
import sdk

from chaos.run import Options, run
from lab import Rig

pytestmark = pytest.mark.plain


def test_it_builds_as_its_comment_says_and_conforms(rig: Rig) -> None:
    sdk.build_as_commented(rig, "sink-sqlite.c")
    rig.millrace("test-plugin", "sink-sqlite.so", "path=records.db")


@pytest.mark.parametrize("control", [False, True], ids=["exactly-once", "control"])
def test_under_chaos(rig: Rig, control: bool) -> None:
    """The shared servers are spared. `scripts/chaos --sink sqlite` kills the broker."""
    options = Options(records=5000, faults=15, seconds=5, sink="sqlite", no_deduplication=control)
    assert run(options, rig, servers={}) == []
