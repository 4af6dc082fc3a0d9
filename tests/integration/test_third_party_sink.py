# SPDX-License-Identifier: Apache-2.0
"""The SQLite example, which only declares deduplication, gets exactly-once from the core."""

import random
import signal
import sqlite3
import time
from contextlib import closing

import pytest
import sdk

from lab import Rig

pytestmark = pytest.mark.plain

PIPELINE = """
plugin_path = ".";
pipelines = ({
  name = "@name@";
  source = {
    plugin = "kafka"; brokers = "@brokers@"; topics = ["@topic@"];
    properties = ["session.timeout.ms=2000", "heartbeat.interval.ms=300"];
  };
  value = { plugin = "json"; };
  sink = { plugin = "sqlite"; path = "records.db"; };
  buffer = { rows = %d; time = "100ms"; };
  delivery = "%s";
});
"""
DYING = 'sqlite3_exec(database, "COMMIT", NULL, NULL, NULL)'
DEATH = '(sqlite3_exec(database, "COMMIT", NULL, NULL, NULL), ++sent == 3 ? raise(SIGKILL) : 0)'
RECORDS = 6000


def stored(rig: Rig) -> list[int]:
    with closing(sqlite3.connect(rig.directory / "records.db", timeout=60)) as database:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
            return []
        return [n for (n,) in database.execute("SELECT value ->> 'id' FROM records ORDER BY 1")]


def build_doomed(rig: Rig) -> None:
    """Beside the example, the same with a process that dies just as its third batch has landed."""
    source = (rig.directory / "sink-sqlite.c").read_text()
    assert source.count(DYING) == 1
    doomed = "#include <signal.h>\nstatic int sent;\n" + source.replace(DYING, DEATH)
    rig.write("sink-doomed.c", doomed.replace('.name = "sqlite"', '.name = "doomed"'))
    flags = "$(pkg-config --cflags --libs millrace sqlite3)"
    sdk.shell(rig, f"cc -shared -fPIC -o sink-doomed.so sink-doomed.c {flags}")


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_through_crashes_pauses_and_rebalances(rig: Rig, delivery: str) -> None:
    """At-least-once is the control: the same faults must then repeat records."""
    sdk.build_as_commented(rig, "sink-sqlite.c")
    build_doomed(rig)
    rig.create_topic(4)
    rig.produce_ids(range(RECORDS // 2))
    dice = random.Random(1)

    def configure(plugin: str) -> str:
        text = PIPELINE % (dice.randint(40, 120), delivery)
        return rig.write(f"{len(rig.children)}.conf", text.replace('"sqlite"', f'"{plugin}"'))

    assert rig.finish(rig.start("run", configure("doomed"))) == -signal.SIGKILL
    survivor = rig.start("run", configure("sqlite"))
    for number, fault in enumerate([signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM], 3):
        victim = rig.start("run", configure("sqlite"))
        before = len(stored(rig))
        rig.produce_ids(range(number * RECORDS // 6, (number + 1) * RECORDS // 6))
        rig.wait_until("more is stored", lambda before=before: len(stored(rig)) > before)
        victim.signal(fault)
        if fault == signal.SIGSTOP:
            time.sleep(3)  # past the session timeout
            victim.signal(signal.SIGCONT)
    rig.wait_until("all is committed", lambda: rig.committed() == RECORDS)
    rig.stop(survivor)

    ids = stored(rig)
    assert sorted(set(ids)) == list(range(RECORDS))
    assert (len(ids) > RECORDS) == (delivery == "at-least-once")
