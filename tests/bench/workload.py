# SPDX-License-Identifier: Apache-2.0
"""Puts generated events in a topic, and checks a table against them."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab import JSON, WINDOW, LabError, Rig, Servers

PARTITIONS = 8

# For each format in produce.c, the converter that reads it.
CONVERTERS = {
    "avro": 'plugin = "avro"; registry = "@registry@";',
    "json": JSON,
    "protobuf": 'plugin = "protobuf"; registry = "@registry@";',
}
# For those that go through a registry, the schema's file.
SCHEMAS = {"avro": "event.avsc", "protobuf": "event.proto"}

# Name, type, and the number that event.c adds to the field's checksum.
COLUMNS = [
    ("id", "UInt64", "id"),
    ("user_id", "UInt32", "user_id"),
    ("session_id", "UUID", "xxHash64(toString(session_id))"),
    ("time", "DateTime64(3, 'UTC')", "toUnixTimestamp64Milli(time)"),
    ("type", "LowCardinality(String)", "xxHash64(type)"),
    ("url", "String", "xxHash64(url)"),
    ("user_agent", "String", "xxHash64(user_agent)"),
    ("country", "LowCardinality(String)", "xxHash64(country)"),
    ("amount", "Decimal(12, 2)", "amount * 100"),
    ("load_ms", "UInt32", "load_ms"),
    ("mobile", "Bool", "mobile"),
    (
        "tags",
        "Array(String)",
        """xxHash64(arrayStringConcat(arrayMap(t -> '"' || t || '"', tags), ','))""",
    ),
    ("properties", "Map(String, String)", "xxHash64(toString(properties))"),
]

ENGINES = {"Null": "Null", "MergeTree": f"MergeTree ORDER BY (type, time) {WINDOW}"}


def program(name: str) -> str:
    return str(Path(os.environ["BENCH_PROGRAMS"], name))


@contextmanager
def open_rig() -> Iterator[Rig]:
    with (
        Servers() as servers,
        Rig(os.environ["MILLRACE"], servers.home, servers.kafka, servers.clickhouse) as rig,
    ):
        yield rig


def create_table(rig: Rig, engine: str) -> None:
    """Replaces any table that is there."""
    columns = ", ".join(f"{name} {kind}" for name, kind, _ in COLUMNS)
    drop_table(rig)
    rig.sql(f"CREATE TABLE @table@ ({columns}) ENGINE = {ENGINES[engine]}")


def add_transforms(rig: Rig, format: str) -> str:
    """Fits the table to three transforms, and returns them. Aliases keep it checkable."""
    changes = [
        "ADD COLUMN kafka_partition Int32",
        "DROP COLUMN user_agent",
        "ADD COLUMN agent String",
        "ADD COLUMN user_agent String ALIAS agent",
    ]
    if format == "json":  # the other formats declare a map, which stays whole
        changes += [
            "DROP COLUMN properties",
            "ADD COLUMN properties_source String",
            "ADD COLUMN properties_variant String",
            "ADD COLUMN properties Map(String, String) ALIAS"
            " map('source', properties_source, 'variant', properties_variant)",
        ]
    for change in changes:
        rig.sql(f"ALTER TABLE @table@ {change}")
    return """transforms = (
      { plugin = "flatten"; delimiter = "_"; keep_maps = true; },
      { plugin = "insert-field"; partition_field = "kafka_partition"; },
      { plugin = "replace-field"; renames = ["user_agent:agent"]; }
    );"""


def drop_table(rig: Rig) -> None:
    rig.sql("DROP TABLE IF EXISTS @table@ SYNC")


@dataclass
class Workload:
    topic: str
    records: int
    format: str
    size: int  # of all values, in bytes
    checksums: list[int]

    def verify(self, rig: Rig) -> None:
        """Every column of every row is as produced, and no row is missing or repeated."""
        sums = ", ".join(f"sum(toUInt64({value}) * (2 * id + 1))" for _, _, value in COLUMNS)
        count, *stored = map(int, rig.rows(f"SELECT count(), {sums} FROM @table@")[0])
        if count != self.records:
            raise LabError(f"{count:,} rows are stored, of {self.records:,} produced")
        compared = zip(COLUMNS, stored, self.checksums, strict=True)
        if wrong := [column[0] for column, got, expected in compared if got != expected]:
            raise LabError(f"these columns differ from what was produced: {', '.join(wrong)}")


def produce(
    rig: Rig, records: int, format: str = "json", compression: str = "lz4", seed: int = 1
) -> Workload:
    rig.create_topic(PARTITIONS)
    properties = [
        f"bootstrap.servers={rig.kafka.brokers}",
        f"compression.type={compression}",
        "batch.num.messages=1000",
        "linger.ms=200",
        "enable.idempotence=true",
        "delivery.report.only.error=true",
        "log_level=3",
    ]
    schema_id = 0
    if format in SCHEMAS:
        text = Path(__file__).with_name(SCHEMAS[format]).read_text()
        schema_id = rig.registry.register(f"{rig.topic}-value", text, format.upper()).id
    numbers = map(str, (schema_id, records, seed, 0))
    argv = [program("produce"), rig.topic, format, *numbers, *properties]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    if done.returncode:
        raise LabError(done.stderr)
    _, size, *checksums = map(int, done.stderr.splitlines()[-1].split())
    return Workload(rig.topic, records, format, size, checksums)
