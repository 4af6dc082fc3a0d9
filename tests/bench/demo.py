# SPDX-License-Identifier: Apache-2.0
"""Moves generated JSON events from Kafka into ClickHouse, and queries them."""

import argparse
from pathlib import Path

from lab import EXACTLY_ONCE
from lab.process import positive, run_program

from . import workload
from .measure import measure

_QUERY = """SELECT type, count() AS events, uniqExact(user_id) AS users,
    sum(amount) AS amount, max(time) AS latest
FROM events GROUP BY type ORDER BY events DESC"""


def say(text: str) -> None:
    print(f"\n==> {text}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--records", type=positive, default=1_000_000)
    records = parser.parse_args().records

    say("Starting Kafka and ClickHouse")
    with workload.open_rig() as rig:
        rig.table, rig.topic = "events", f"{rig.name}-events"
        workload.create_table(rig, workload.JSON.shape)

        say(f"Producing {records:,} JSON events")
        topic = workload.Topic(rig, rig.topic, workload.JSON, records, seed=1)
        topic.fill()

        say("millrace run --until-end millrace.conf")
        file = rig.config(EXACTLY_ONCE, properties=(), sink='table = "events";')
        if not rig.clickhouse.password:
            print(Path(file).read_text(), flush=True)
        cost = measure([rig.program, "run", "--until-end", file], quiet=False)

        topic.verify()
        say(f"{records:,} rows are stored, and every column matches what was produced")
        print(
            f"{records / cost.seconds:,.0f} records/s from start to exit, "
            f"{cost.cpu_seconds / records * 1e9:,.0f} ns of CPU a record, "
            f"{cost.peak_mib:.0f} MiB at most"
        )

        say(_QUERY)
        print(rig.sql(f"{_QUERY} FORMAT PrettyCompactNoEscapes"))
    return 0


run_program(main)
