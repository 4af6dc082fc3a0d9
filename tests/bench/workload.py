# SPDX-License-Identifier: Apache-2.0
"""Puts generated messages in a topic, and checks a table against them."""

import math
import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import TopicPartition

from lab import LabError, Rig, Servers

from . import shapes
from .shapes import Shape


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    shape: Shape = shapes.JSON
    scale: float = 1  # of --records, so that each takes about as long
    partitions: int = 16
    compression: str = "lz4"
    rate: int = 0  # records a second, produced while they are read; 0 for a backlog


JSON = Workload("json", "Event, JSON")
AVRO = Workload("avro", "Event, Avro", shapes.AVRO)
PROTOBUF = Workload("protobuf", "Event, Protobuf", shapes.PROTOBUF)
EVENTS = [JSON, AVRO, PROTOBUF]
SPARSE = Workload("sparse", "200 sparse columns", shapes.SPARSE, 0.25)
ONE_PARTITION = Workload("1-partition", "JSON event, 1 partition", partitions=1)
MANY_PARTITIONS = Workload("256-partitions", "JSON event, 256 partitions", partitions=256)
# Every contender reads these.
CONTESTED = [
    *EVENTS,
    Workload("tiny", "60-byte records", shapes.TINY, 2),
    Workload("nested", "1.6 kB nested records", shapes.NESTED, 0.25),
    SPARSE,
    Workload("debezium", "Debezium envelope", shapes.DEBEZIUM, 0.75),
    ONE_PARTITION,
    MANY_PARTITIONS,
    Workload("zstd", "JSON event, zstd", compression="zstd"),
]
BACKLOG = Workload("backlog", "JSON event, ten times the backlog", scale=10)
WIDE = Workload("2000-columns", "2,000 sparse columns", shapes.SPARSE_2000, SPARSE.scale / 10)
STEADY = Workload("steady", "JSON event, 10,000 a second", rate=10_000)
WORKLOADS = {workload.name: workload for workload in [*CONTESTED, BACKLOG, WIDE, STEADY]}

# Checksums spell values as the generator does, and a table may have thousands of columns.
_QUERY_SETTINGS = {
    "output_format_json_quote_64bit_integers": 0,
    "max_query_size": 1 << 24,
    "max_ast_elements": 1 << 20,
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
}
_COLUMNS_PER_QUERY = 200


def program(name: str) -> str:
    return str(Path(os.environ["BENCH_PROGRAMS"], name))


@contextmanager
def open_rig() -> Iterator[Rig]:
    with (
        Servers() as servers,
        Rig(os.environ["MILLRACE"], servers.home, servers.kafka, servers.clickhouse) as rig,
    ):
        yield rig


def create_table(rig: Rig, shape: Shape, engine: str = "MergeTree", window: bool = True) -> None:
    """Replaces any table that is there."""
    drop_table(rig)
    rig.sql(shape.create_table("@table@", engine, window))


def drop_table(rig: Rig) -> None:
    rig.sql("DROP TABLE IF EXISTS @table@ SYNC")


class Topic:
    """A workload's messages. It is created empty."""

    def __init__(self, rig: Rig, name: str, workload: Workload, records: int, seed: int) -> None:
        self.name, self.workload, self.records = name, workload, records
        self.shape = workload.shape
        self.began = 0.0  # on the clock of time.monotonic()
        self.size = 0  # of all values, in bytes
        self.tail = self  # after fill(), the end of the topic, for a reader too slow for it all
        self._rig, self._seed = rig, seed
        self._checksums = [0] * len(self.shape.columns)
        self._starts: list[int] = []  # of a tail, in each partition
        self._schema_id = 0
        rig.kafka.create_topic(name, workload.partitions)
        if self.shape.schema_file:
            kind = self.shape.format.upper()
            self._schema_id = rig.registry.register(f"{name}-value", self.shape.schema, kind).id

    def fill(self, tail_share: float = 1) -> None:
        tail = self.tail = copy(self)
        tail.records = math.ceil(self.records * tail_share)
        if tail.records < self.records:
            with self.filling(first_id=tail.records):
                pass
            tail._starts = self._ends()
        with tail.filling():
            pass
        self._add(tail.size, tail._checksums)

    @contextmanager
    def filling(self, first_id: int = 0) -> Iterator[None]:
        """Produces in the background, and waits for the end on leaving."""
        properties = [
            f"bootstrap.servers={self._rig.kafka.brokers}",
            f"compression.type={self.workload.compression}",
            "batch.num.messages=1000",
            f"linger.ms={5 if self.workload.rate else 200}",
            "enable.idempotence=true",
            "delivery.report.only.error=true",
            "log_level=3",
        ]
        argv = [*self._command(self.name, first_id), *properties]
        with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as producer:
            try:
                yield
                summary = producer.communicate()[1]
            finally:
                producer.kill()
        if producer.returncode:
            raise LabError(f"cannot produce {self.workload.name}: {summary}")
        began_ns, size, *checksums = map(int, summary.splitlines()[-1].split())
        self.began = began_ns / 1e9
        self._add(size, checksums)

    @property
    def skipped(self) -> int:
        """How many records lie before these in the topic."""
        return sum(self._starts)

    def last(self) -> "Topic":
        """One record from the end of a filled topic. It cannot be verified."""
        last = copy(self)
        last.records, last._starts = 1, self._ends()
        last._starts[last._starts.index(max(last._starts))] -= 1
        return last

    def lines(self) -> list[bytes]:
        """The same messages, in the order of their ids."""
        done = subprocess.run(self._command("-", 0), capture_output=True, check=True)
        return done.stdout.splitlines(keepends=True)

    def rewind(self) -> None:
        """Gives the rig a new group, which has all of these messages before it."""
        self._rig.group = f"{self._rig.name}-{secrets.token_hex(4)}"
        if self._starts:
            self._rig.kafka.commit(self._rig.group, self.name, self._starts)

    def _command(self, destination: str, first_id: int) -> list[str]:
        numbers = (self._schema_id, f"{first_id}:{self.records}", self._seed, self.workload.rate)
        return [program("produce"), destination, self.shape.name, *map(str, numbers)]

    def _add(self, size: int, checksums: list[int]) -> None:
        self.size += size
        self._checksums = [sum(two) % 2**64 for two in zip(self._checksums, checksums, strict=True)]

    def _ends(self) -> list[int]:
        partitions = [TopicPartition(self.name, n) for n in range(self.workload.partitions)]
        with self._rig.kafka.consumer("millrace-bench") as consumer:
            return [consumer.get_watermark_offsets(one, timeout=60)[1] for one in partitions]

    def verify(self, table: Shape | None = None) -> None:
        """Every column of every row is as produced, and no row is missing or repeated."""
        if (count := self._rig.count()) != self.records:
            raise LabError(f"{count:,} rows are stored, of {self.records:,} produced")
        columns = (table or self.shape).columns
        sums = [f"sum(toUInt64({column.number}) * (2 * id + 1))" for column in columns]
        stored: list[str] = []
        for first in range(0, len(sums), _COLUMNS_PER_QUERY):
            query = f"SELECT {', '.join(sums[first : first + _COLUMNS_PER_QUERY])} FROM @table@"
            stored += self._rig.sql(query, **_QUERY_SETTINGS).split()
        compared = zip(columns, map(int, stored), self._checksums, strict=True)
        if wrong := [column.name for column, got, expected in compared if got != expected]:
            raise LabError(f"these columns differ from what was produced: {', '.join(wrong)}")
