# SPDX-License-Identifier: Apache-2.0
"""Killing ClickHouse anywhere but in the instant that the guarantee does not cover.

Plain MergeTree logs a token just before it renames the part. Killed between the two, it drops the
retry, and millrace can only warn: see millrace-delivery(7).
"""

import signal
import time
from pathlib import Path

from lab import ClickHouseServer, LabError

_TRIES = 1000
_PAUSE = 0.005
_ADDED = "1\t"  # opens a line of the log that names a part and its token


def _is_frozen(pid: int) -> bool:
    try:
        stats = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat")]
    except OSError:  # a thread has just ended
        return False
    return all(stat.rpartition(") ")[2].startswith("T") for stat in stats)


def _has_token_without_part(table: Path) -> bool:
    """Parts are committed one at a time, so only the last token can be waiting for its part."""
    logs = table.glob("deduplication_logs/deduplication_log_*.txt")
    in_order = sorted(logs, key=lambda log: int(log.stem.rpartition("_")[2]))
    lines = (line for log in in_order for line in log.read_text().splitlines())
    parts = [line.split("\t")[1] for line in lines if line.startswith(_ADDED)]
    return bool(parts) and not (table / parts[-1]).exists() and any(table.glob("tmp_insert_*"))


def kill_outside_hole(server: ClickHouseServer) -> None:
    """Freezes it to look, and lets it run on for a moment if it is in the hole."""
    for _ in range(_TRIES):
        server.child.signal(signal.SIGSTOP)
        time.sleep(_PAUSE)
        if not _is_frozen(server.child.pid):
            continue
        if not any(map(_has_token_without_part, server.data.glob("store/*/*"))):
            server.kill()
            return
        server.child.signal(signal.SIGCONT)
        time.sleep(_PAUSE)
    raise LabError("ClickHouse could not be frozen with a part for each of its tokens")
