# SPDX-License-Identifier: Apache-2.0
"""ClickHouse's Kafka table engine with a materialized view."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lab import LabError, QueryError, Rig

from . import shapes
from .contender import Check, Contender, Usage, await_rows, server_meter
from .pipeline import BUFFER_TIME_MS
from .shapes import Shape
from .workload import Topic

_FORMATS = {"json": "JSONEachRow", "avro": "AvroConfluent", "protobuf": "ProtobufSingle"}
_PROTOBUF_PREFIX = 6  # the registry's five bytes, and one for the message's index

# What event.proto imports, since the engine takes no schema from a registry.
_PROTOBUF_IMPORTS = """
message Timestamp { int64 seconds = 1; int32 nanos = 2; }
message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"""
_PROTOBUF_FIELDS = {
    "time": (
        "Tuple(seconds Int64, nanos Int32)",
        "fromUnixTimestamp64Milli(m.time.1 * 1000 + intDiv(m.time.2, 1000000))",
    ),
    "amount": (
        "Tuple(value String)",
        "toDecimal64(reinterpretAsUInt32(reverse(m.amount.1)), 2) / 100",
    ),
}


def reading(shape: Shape) -> tuple[str, str]:
    """The structure of a message, and the select list that makes a row of one called m."""
    types: dict[str, str] = {}
    members: dict[str, list[str]] = {}
    selected = []
    for column in shape.columns:
        path = shape.paths.get(column.name, column.name)
        kind, value = column.type, f"m.{path}"
        if shape is shapes.PROTOBUF:
            kind, value = _PROTOBUF_FIELDS.get(column.name, (kind, value))
        outer, _, inner = path.partition(".")
        if inner:
            members.setdefault(outer, []).append(f"{inner} {kind}")
            kind = f"Tuple({', '.join(members[outer])})"
        types[outer] = kind
        selected.append(f"{value} AS {column.name}")
    return ", ".join(f"{name} {kind}" for name, kind in types.items()), ", ".join(selected)


def _settings(rig: Rig, topic: Topic) -> dict[str, str | int]:
    settings: dict[str, str | int] = {
        "kafka_broker_list": rig.kafka.brokers,
        "kafka_topic_list": topic.name,
        "kafka_group_name": rig.group,
        "kafka_format": _FORMATS[topic.shape.format],
        "kafka_num_consumers": min(topic.workload.partitions, len(os.sched_getaffinity(0))),
        "kafka_thread_per_consumer": 1,
        "kafka_max_block_size": 1 << 20,
        # It stores a backlog's last block after ten empty polls, which would count against it.
        "kafka_poll_timeout_ms": 50,
        "date_time_input_format": "best_effort",
    }
    if topic.workload.rate:
        settings["kafka_flush_interval_ms"] = BUFFER_TIME_MS
    if topic.shape is shapes.AVRO:
        settings["format_avro_schema_registry_url"] = rig.registry.url
    if topic.shape is shapes.PROTOBUF:
        schema = re.sub(
            r"//.*|import .*|google\.protobuf\.|confluent\.type\.", "", topic.shape.schema
        )
        settings |= {
            "kafka_schema_registry_skip_bytes": _PROTOBUF_PREFIX,
            "format_schema_source": "string",
            "format_schema": schema + _PROTOBUF_IMPORTS,
            "format_schema_message_name": "Event",
        }
    return settings


class Engine(Contender):
    name, title = "engine", "Kafka engine"
    peer = True

    def prepare(self, rig: Rig, topic: Topic) -> None:
        if server_meter(rig):
            with suppress(QueryError):  # so that memory kept from earlier runs hides none
                rig.sql("SYSTEM JEMALLOC PURGE")

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        resident = 0.0
        if meter := server_meter(rig):
            meter.reset_peak()
            resident = meter.peak_mib()
        with self.following(rig, topic) as check:
            start = time.monotonic()
            await_rows(rig, topic.records, check)
            usage = {"seconds": time.monotonic() - start}
        if meter:
            usage["memory"] = meter.peak_mib() - resident
        return usage

    @contextmanager
    def following(self, rig: Rig, topic: Topic) -> Iterator[Check]:
        structure, selected = reading(topic.shape)
        settings = ", ".join(f"{key} = {value!r}" for key, value in _settings(rig, topic).items())

        def check() -> None:
            query = """SELECT arrayJoin(exceptions.text) FROM system.kafka_consumers
                WHERE database = '@database@' LIMIT 1"""
            if error := rig.sql(query):
                raise LabError(f"the Kafka engine failed: {error[:1000]}")

        try:
            rig.sql(f"CREATE TABLE queue ({structure}) ENGINE = Kafka SETTINGS {settings}")
            rig.sql(f"CREATE MATERIALIZED VIEW mover TO @table@ AS SELECT {selected} FROM queue m")
            yield check
        finally:
            rig.sql("DROP TABLE IF EXISTS queue SYNC")
            rig.sql("DROP TABLE IF EXISTS mover SYNC")
