# SPDX-License-Identifier: Apache-2.0
"""The topics of a chaos run, each with a producer that knows what must become of its records."""

import random
import threading
import time
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from lab import LabError, Rig

_TIMEOUT = 180  # outlasts any outage of the broker
_TICK = 0.1
_IDS_OF_A_STREAM = 10**12

# Lets the audit see a row that was altered, or pieced together from two.
PAYLOAD_SQL = "concat('payload-', toString(id * 7))"


def _value(id: int) -> bytes:
    return b'{"id":%d,"payload":"payload-%d"}' % (id, id * 7)


class Stream:
    """Produces consecutive ids from `first`, at a steady rate."""

    name: str
    share: float  # of all records
    partitions = 3
    topic_config: Mapping[str, str] = MappingProxyType({})
    trailing_offsets = 0  # at the end of a partition, which hold no record

    def __init__(self, rig: Rig, first: int, seed: int) -> None:
        self.topic = f"{rig.name}-{self.name}"
        self.first = self.end = first
        self.bad: dict[int, bytes] = {}  # by id, the values that must become dead letters
        self._rig = rig
        self._random = random.Random(f"{seed} {self.name}")
        self._errors: list[KafkaError] = []
        rig.kafka.create_topic(self.topic, self.partitions, self.topic_config)
        self._producer = rig.kafka.producer(self._settings())

    @property
    def produced(self) -> int:
        """Not counting what was aborted."""
        return self.end - self.first

    def expected_sql(self) -> str:
        """Selects each `id` that may be stored, and whether it is `required`."""
        count = self.end - self.first
        return f"SELECT number AS id, 1 AS required FROM numbers({self.first}, {count})"

    def run(self, rate: float, stop: threading.Event) -> None:
        """`rate` is that of all streams together."""
        start = time.monotonic()
        each_tick = max(int(rate * self.share * _TICK), self.partitions)
        while not stop.wait(_TICK):
            due = int((time.monotonic() - start) * rate * self.share) - self.produced
            if due > 0:
                self._send_chunk(min(due, 10 * each_tick))
            self._producer.poll(0)  # frees what was delivered
        self._finish()
        if self._producer.flush(_TIMEOUT) or self._errors:
            raise LabError(f"cannot produce to {self.topic}: {self._errors[:1] or 'timed out'}")

    def lag(self) -> int:
        kafka = self._rig.kafka
        with kafka.consumer("millrace-lab") as consumer:
            ends = [
                consumer.get_watermark_offsets(TopicPartition(self.topic, number), _TIMEOUT)[1]
                for number in range(self.partitions)
            ]
        pairs = zip(ends, kafka.committed(self._rig.group, self.topic), strict=True)
        return sum(max(end - self.trailing_offsets - (offset or 0), 0) for end, offset in pairs)

    def _settings(self) -> dict[str, Any]:
        return {
            "compression.type": "lz4",
            "linger.ms": 50,
            "queue.buffering.max.messages": 0,
            "log_level": 0,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: self._errors.append(error),
        }

    def _take(self, count: int) -> range:
        self.end += count
        return range(self.end - count, self.end)

    def _send_chunk(self, count: int) -> None:
        for id in self._take(count):
            self._producer.produce(self.topic, _value(id), partition=id % self.partitions)

    def _finish(self) -> None:
        pass


class Plain(Stream):
    """The bulk of the records. Among them are some bad ones, which only the server may notice."""

    name, share, partitions = "plain", 0.7, 6

    def __init__(self, rig: Rig, first: int, seed: int, bad_messages: Sequence[bytes]) -> None:
        """Each of `bad_messages` has a %d for its id."""
        super().__init__(rig, first, seed)
        self._bad_messages = bad_messages

    def _send_chunk(self, count: int) -> None:
        super()._send_chunk(count)
        if len(self.bad) < len(self._bad_messages) or self._random.random() < 0.01:
            id = self._take(1)[0]
            self.bad[id] = self._bad_messages[len(self.bad) % len(self._bad_messages)] % id
            self._producer.produce(self.topic, self.bad[id], partition=id % self.partitions)

    def expected_sql(self) -> str:
        return f"{super().expected_sql()} WHERE id NOT IN {list(self.bad)}"


class Transactional(Stream):
    """One transaction in five is aborted after its records have reached the log."""

    name, share, trailing_offsets = "transactional", 0.2, 1

    def __init__(self, rig: Rig, first: int, seed: int) -> None:
        super().__init__(rig, first, seed)
        self.aborted = 0
        self._committed: list[range] = []
        self._producer.init_transactions(_TIMEOUT)

    @property
    def produced(self) -> int:
        return super().produced - self.aborted

    def expected_sql(self) -> str:
        ranges = [[ids.start, ids.stop] for ids in self._committed]
        each = f"SELECT arrayJoin({ranges}) AS ids"
        return f"SELECT arrayJoin(range(ids[1], ids[2])) AS id, 1 AS required FROM ({each})"

    def _settings(self) -> dict[str, Any]:
        # A failed delivery fails its transaction, which is where it is accounted for.
        return {
            **super()._settings(),
            "transactional.id": self.topic,
            "on_delivery": lambda *_: None,
        }

    def _send_chunk(self, count: int) -> None:
        self._transact(count, commit=self._random.random() >= 0.2)

    def _finish(self) -> None:
        """Ends each partition with a committed record, so that its lag can reach zero."""
        if not any(self._transact(self.partitions, commit=True) for _ in range(10)):
            raise LabError("the last transaction cannot be committed")

    def _transact(self, count: int, commit: bool) -> bool:
        start = self.end
        self._producer.begin_transaction()
        try:
            super()._send_chunk(count)
            self._producer.flush(_TIMEOUT)
            if commit:
                self._producer.commit_transaction(_TIMEOUT)
                self._committed.append(range(start, self.end))
                return True
        except KafkaException as error:
            if error.args[0].fatal() or error.args[0].retriable():
                raise LabError(f"the fate of a transaction is unknown: {error}") from error
        self._producer.abort_transaction(_TIMEOUT)
        self.aborted += self.end - start
        return False


class Compacted(Stream):
    """Odd ids have keys of their own. Even ones share a few, so the cleaner leaves gaps."""

    name, share = "compacted", 0.1
    topic_config = MappingProxyType(
        {"cleanup.policy": "compact", "segment.ms": "2000", "min.cleanable.dirty.ratio": "0.1"}
    )
    _CYCLE = 60  # ids until a shared key comes round again; a multiple of 2 and of `partitions`

    def _send_chunk(self, count: int) -> None:
        for id in self._take(count):
            key = b"%d" % (id if id % 2 else id % self._CYCLE)
            self._producer.produce(self.topic, _value(id), key, partition=id % self.partitions)

    def expected_sql(self) -> str:
        never_superseded = f"id % 2 = 1 OR id + {self._CYCLE} >= {self.end}"
        return f"SELECT id, {never_superseded} AS required FROM ({super().expected_sql()})"


def create_streams(rig: Rig, seed: int, bad_messages: Sequence[bytes]) -> list[Stream]:
    return [
        Plain(rig, 1 * _IDS_OF_A_STREAM, seed, bad_messages),
        Transactional(rig, 2 * _IDS_OF_A_STREAM, seed),
        Compacted(rig, 3 * _IDS_OF_A_STREAM, seed),
    ]
