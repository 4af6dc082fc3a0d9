# SPDX-License-Identifier: Apache-2.0
"""The Java connector on a Kafka Connect worker."""

import json
import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from lab import Registry, Rig
from lab.web import Exchange
from lab.worker import ConnectWorker, clickhouse_sink

from . import workload
from .contender import Check, Contender, Usage, await_rows, usage_of
from .measure import Cost, Meter
from .shapes import Shape
from .workload import JSON, Topic

# As Kafka's connect-standalone.sh and kafka-run-class.sh have them.
HEAP = "-Xms256M -Xmx2G"
_JAVA = [
    "-server",
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:MaxInlineLevel=15",
    "-XX:-UseDynamicNumberOfCompilerThreads",  # not Kafka's: keeps their time countable
]

# The high-throughput example of the connector's manual.
_THROUGHPUT = {
    "exactlyOnce": "false",
    "ignorePartitionsWhenBatching": "true",
    "consumer.override.max.poll.records": "10000",
    "consumer.override.max.partition.fetch.bytes": "5242880",
    "consumer.override.fetch.min.bytes": "1048576",
    "consumer.override.fetch.max.wait.ms": "500",
}
_CONVERTERS = {
    "avro": "io.confluent.connect.avro.AvroConverter",
    "protobuf": "io.confluent.connect.protobuf.ProtobufConverter",
}
_AS_TEXT = {
    "value.converter": "org.apache.kafka.connect.storage.StringConverter",
    "customInsertFormat": "true",
    "insertFormat": "JSON",
}


def _look_up_version(registry: Registry, exchange: Exchange) -> bool:
    """Confluent's converters ask which version of its subject a schema is."""
    if exchange.command != "POST":
        return False
    exchange.read_body()
    subject = urlsplit(exchange.path).path.removeprefix("/subjects/")
    schema = next(one for one in registry.schemas if one.subject == subject)
    answer = {"subject": subject, "id": schema.id, "version": schema.version, "schema": schema.text}
    exchange.reply(200, json.dumps(answer).encode(), [("Content-Type", "application/json")])
    return True


def _worker_settings(rig: Rig, shape: Shape) -> dict[str, str]:
    """A standalone worker hangs if a connector names a converter from another plugin."""
    if not shape.schema_file:
        return {}
    rig.registry.intercept = partial(_look_up_version, rig.registry)
    return {
        "value.converter": _CONVERTERS[shape.format],
        "value.converter.schema.registry.url": rig.registry.url,
    }


def _configuration(rig: Rig, topic: Topic) -> dict[str, str]:
    shape = topic.shape
    config = clickhouse_sink(rig.clickhouse, rig.database, topic.name) | _THROUGHPUT
    config |= {
        "tasks.max": str(min(topic.workload.partitions, len(os.sched_getaffinity(0)))),
        "topic2TableMap": f"{topic.name}={rig.table}",
        "clickhouseSettings": "date_time_input_format=best_effort",
        "key.converter": "org.apache.kafka.connect.converters.ByteArrayConverter",
        "consumer.override.group.id": rig.group,
        "consumer.override.heartbeat.interval.ms": "300",  # so that a second task joins at once
    }
    if shape.schema_file:
        config["client_version"] = "V2"  # which streams RowBinary
    if shape.paths:
        config |= {
            "transforms": "flatten,pick",
            "transforms.flatten.type": "org.apache.kafka.connect.transforms.Flatten$Value",
            "transforms.flatten.delimiter": "_",
            "transforms.pick.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
            "transforms.pick.include": ",".join(shape.flattened),
            "transforms.pick.renames": ",".join(shape.renames),
        }
    return config


@dataclass(eq=False)
class Connector(Contender):
    """Keeps one JVM until it is closed."""

    name: str
    title: str
    plugins: Path
    warm_up_seconds: float
    heap: str = HEAP
    changes: Mapping[str, str] = field(default_factory=dict)
    peer = True
    jvm = True

    def __post_init__(self) -> None:
        self._worker: ConnectWorker | None = None

    def prepare(self, rig: Rig, topic: Topic) -> None:
        if self._worker:
            return
        home = rig.directory / f"connect-{secrets.token_hex(4)}"
        settings, java = _worker_settings(rig, topic.shape), [*_JAVA, *self.heap.split()]
        self._worker = ConnectWorker(home, rig.kafka.brokers, self.plugins, settings, java)
        if topic.workload.rate:  # its own topic is still empty
            topic = Topic(rig, f"{topic.name}-warm-up", JSON, topic.records * 5, seed=1)
            topic.fill()
        self._warm_up(rig, topic, Meter(self._worker.child.pid))

    def _warm_up(self, rig: Rig, topic: Topic, meter: Meter) -> None:
        """By the JVM's CPU time, so that a busy machine does not leave it colder."""
        until = meter.cpu_seconds() + self.warm_up_seconds
        while meter.cpu_seconds() < until:
            workload.create_table(rig, topic.shape, window=False)
            topic.rewind()
            with self.following(rig, topic) as check:
                stored = 0
                while stored < topic.records and meter.cpu_seconds() < until:
                    stored = await_rows(rig, stored + 1, check)

    def drain(self, rig: Rig, topic: Topic) -> Usage:
        """Counts from when a task is running. The JIT compilers are left out, since they are
        still busy long after the warm-up, and would come to rest in a worker that ran for days."""
        assert self._worker
        meter = Meter(self._worker.child.pid)

        def cpu_seconds() -> float:
            return meter.cpu_seconds() - meter.thread_seconds("CompilerThre")

        meter.reset_peak()
        with self.following(rig, topic) as check:
            start, cpu = time.monotonic(), cpu_seconds()
            await_rows(rig, topic.records, check)
            return usage_of(Cost(time.monotonic() - start, cpu_seconds() - cpu, meter.peak_mib()))

    @contextmanager
    def following(self, rig: Rig, topic: Topic) -> Iterator[Check]:
        assert self._worker
        name = f"bench-{secrets.token_hex(4)}"
        self._worker.create(name, {**_configuration(rig, topic), **self.changes})
        yield partial(self._worker.check, name)
        self._worker.delete(name)  # after a failure, close() ends the whole worker

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None


def connectors(plugins: Path, warm_up_seconds: float) -> list[Connector]:
    """The usual set-up, and the two that flatter it most in CPU and in memory."""
    make = partial(Connector, plugins=plugins, warm_up_seconds=warm_up_seconds)
    return [
        make("connector", "Java connector"),
        make("connector-text", "Java connector, text passed through", changes=_AS_TEXT),
        make("connector-small", "Java connector, 256 MiB heap", heap="-Xms256M -Xmx256M"),
    ]
