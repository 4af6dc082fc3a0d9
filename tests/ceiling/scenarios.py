# SPDX-License-Identifier: Apache-2.0
"""Each scenario fills a topic with the trial's backlog, and has millrace drain it."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

from lab import WINDOW, Fault, Record
from lab.cluster import Cluster

from .trial import COLUMNS, Trial, noise

CODECS = ("gzip", "lz4", "snappy", "zstd")
TABLES = 200
JAVA_TUNING = (
    "fetch.max.bytes=209715200",
    "fetch.min.bytes=10485760",
    "max.partition.fetch.bytes=52428800",
    "message.max.bytes=104857600",
    "queued.max.messages.kbytes=1048576",
    "queued.min.messages=5000000",
)


def backlog(trial: Trial, partitions: int = 4, workers: int = 1) -> None:
    trial.prepare(partitions)
    trial.produce(trial.noisy(1000))
    trial.finish(trial.start(f"workers = {workers};"))


def tiny_messages(trial: Trial, codec: str) -> None:
    """The backlog is counted as librdkafka would hold it."""
    trial.prepare()
    trial.produce((trial.record() for _ in range(trial.backlog // 350)), codec)
    trial.finish(trial.start())


def large_messages(trial: Trial) -> None:
    trial.prepare()
    trial.produce(trial.noisy(8_000_000))
    trial.finish(trial.start())


def large_compressed_messages(trial: Trial) -> None:
    trial.prepare()
    trial.produce(trial.monotonous(8_000_000), "zstd")
    trial.finish(trial.start())


def large_headers(trial: Trial) -> None:
    """librdkafka's own limits count only values."""
    size = 100_000
    trial.prepare()
    count = trial.backlog // size
    trial.produce(replace(trial.record(), headers=[("h", noise(size))]) for _ in range(count))
    outage(trial)


def compressed(trial: Trial, codec: str) -> None:
    trial.prepare()
    trial.produce(trial.monotonous(10_000), codec)
    trial.finish(trial.start())


def compressed_midway(trial: Trial, codec: str, partitions: int = 4, workers: int = 1) -> None:
    trial.prepare(partitions)
    trial.produce(trial.noisy(1000, part=0.05), codec)
    trial.produce(trial.monotonous(10_000), codec)
    trial.finish(trial.start(f"workers = {workers};"))


def changing_keys(trial: Trial) -> None:
    def members(number: int) -> bytes:
        return b"".join(b',"key-%d-%d-%s":1' % (number, n, b"k" * 80) for n in range(10))

    trial.prepare()
    trial.produce((trial.record(more=members(n)) for n in range(trial.backlog // 1000)), "lz4")
    trial.finish(trial.start())


def tables(trial: Trial) -> None:
    """At first every table gets rows in every batch. Then one after another gets them all."""

    def records(count: int) -> Iterator[Record]:
        for number in range(count):
            table = number % TABLES if number < count // 50 else number * TABLES // count
            yield trial.record(noise(1000), b',"to":"part_%d"' % table)

    trial.prepare()
    for table in range(TABLES):
        trial.rig.sql(
            f"CREATE TABLE part_{table} ({COLUMNS}) ENGINE = MergeTree ORDER BY id {WINDOW}"
        )
    trial.produce(records(trial.backlog // 1000))
    child = trial.start('transforms = ({ plugin = "extract-topic"; field_name = "to"; });')
    trial.finish(child, "merge('^part_')")


def outage(trial: Trial, *properties: str) -> None:
    """Inserts are refused for long enough that everything fills up."""
    rig = trial.rig
    fault = rig.proxy.inject(Fault("refuse", rig.table, times=5))
    child = trial.start(properties=properties, url=rig.proxy.url)
    rig.wait_until("five inserts were refused", lambda: len(fault.tokens) == fault.times)
    trial.finish(child)


def clickhouse_down(trial: Trial, *properties: str) -> None:
    trial.prepare()
    trial.produce(trial.noisy(1000))
    outage(trial, *properties)


def replay(trial: Trial) -> None:
    """A crash leaves a batch to be read again. So does an ALTER, beside two full batches."""
    rig = trial.rig
    trial.prepare()
    trial.produce(trial.noisy(1000, part=0.1), "zstd")
    trial.produce(trial.monotonous(10_000), "zstd")
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    child = trial.start(url=rig.proxy.url)
    rig.wait_until("an insert has landed", fault.struck.is_set)
    trial.note_peak(child)
    child.kill()
    rig.proxy.withdraw(fault)

    child = trial.start(url=rig.proxy.url)
    rig.wait_until("the batch was replayed", rig.committed)
    fault = rig.proxy.inject(Fault("refuse", rig.table, times=1000))
    trial.produce(trial.noisy(1000, part=0.1), "zstd")
    rig.wait_until("the next batch is full too", lambda: len(fault.tokens) >= 3)
    rig.sql("ALTER TABLE @table@ ADD COLUMN added Int8")
    rig.proxy.withdraw(fault)
    trial.finish(child)


def three_brokers(trial: Trial) -> None:
    rig = trial.rig
    rig.kafka = rig.enter_context(closing(Cluster(rig.directory / "cluster", nodes=3)))
    trial.prepare(partitions=12)
    trial.produce(trial.noisy(1000, part=0.2), "zstd")
    trial.produce(trial.monotonous(10_000), "zstd")
    outage(trial)


SCENARIOS: dict[str, Callable[[Trial], None]] = {
    "backlog": backlog,
    "1000-partitions": partial(backlog, partitions=1000),
    "4-workers": partial(compressed_midway, codec="zstd", partitions=16, workers=4),
    "3-brokers": three_brokers,
    "200-tables": tables,
    "8MB-messages": large_messages,
    "8MB-messages-zstd": large_compressed_messages,
    "large-headers": large_headers,
    **{
        f"tiny-{codec}": partial(tiny_messages, codec=codec) for codec in ("none", "snappy", "zstd")
    },
    **{f"compressed-{codec}": partial(compressed, codec=codec) for codec in CODECS},
    **{f"midway-{codec}": partial(compressed_midway, codec=codec) for codec in CODECS},
    "changing-keys": changing_keys,
    "clickhouse-down": clickhouse_down,
    "java-fetch-sizes": lambda trial: clickhouse_down(trial, *JAVA_TUNING),
    "replay": replay,
}
