# SPDX-License-Identifier: Apache-2.0
"""A client for Kafka: topics, records and committed offsets."""

import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from . import commits
from .process import LabError

_TIMEOUT = 60


@dataclass
class Record:
    value: bytes | None
    key: bytes | None = None
    headers: list[tuple[str, bytes]] = field(default_factory=list)
    timestamp: int = 0  # milliseconds; 0 is now
    partition: int = 0
    offset: int = field(default=-1, compare=False)  # set on reading


class Kafka:
    def __init__(self, brokers: str) -> None:
        self.brokers = brokers

    @cached_property
    def admin(self) -> AdminClient:
        return AdminClient(self._settings({}))

    def producer(self, settings: Mapping[str, Any] | None = None) -> Producer:
        return Producer(self._settings({"enable.idempotence": True, **(settings or {})}))

    def consumer(self, group: str) -> "closing[Consumer]":
        settings = {
            "group.id": group,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 20,
        }
        return closing(Consumer(self._settings(settings)))

    def create_topic(
        self, topic: str, partitions: int = 1, config: Mapping[str, str] | None = None
    ) -> None:
        new = NewTopic(topic, partitions, config=dict(config or {}))
        self.admin.create_topics([new], operation_timeout=_TIMEOUT)[topic].result()
        self._await_partitions(topic, partitions)

    def add_partitions(self, topic: str, total: int) -> None:
        self.admin.create_partitions([NewPartitions(topic, total)])[topic].result()
        self._await_partitions(topic, total)

    def _await_partitions(self, topic: str, partitions: int) -> None:
        # The broker learns of the topic a moment after the controller has answered.
        deadline = time.monotonic() + _TIMEOUT
        while len(self.partitions(topic)) < partitions:
            if time.monotonic() > deadline:
                raise LabError(f"topic {topic} did not appear")
            time.sleep(0.02)

    def delete_topic(self, topic: str) -> None:
        self.admin.delete_topics([topic], operation_timeout=_TIMEOUT)[topic].result()

    def delete_records(self, topic: str, partition: int, before: int) -> None:
        """Moves the start of a partition, as retention does."""
        for deleted in self.admin.delete_records(
            [TopicPartition(topic, partition, before)]
        ).values():
            deleted.result()

    def topics(self) -> list[str]:
        return list(self.admin.list_topics(timeout=_TIMEOUT).topics)

    def partitions(self, topic: str) -> list[int]:
        """Empty if there is no such topic."""
        return sorted(self.admin.list_topics(topic, _TIMEOUT).topics[topic].partitions)

    def produce(
        self, topic: str, records: Iterable[Record], settings: Mapping[str, Any] | None = None
    ) -> None:
        """`settings` are the producer's, such as compression.type."""
        errors: list[KafkaError] = []
        producer = self.producer(
            {
                "enable.idempotence": False,
                "max.in.flight": 1,
                "queue.buffering.max.messages": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: errors.append(error),
                **(settings or {}),
            }
        )
        producer.list_topics(
            topic, _TIMEOUT
        )  # or the first message may wait a second for its leader
        for record in records:
            producer.produce(
                topic,
                record.value,
                record.key,
                partition=record.partition,
                headers=record.headers,
                timestamp=record.timestamp,
            )
        if producer.flush(_TIMEOUT) or errors:
            raise LabError(f"cannot produce to {topic}: {errors[0] if errors else 'timed out'}")

    def read(self, topic: str) -> list[Record]:
        """Every committed record that the topic holds now."""
        records = []
        unread = set(self.partitions(topic))
        with self.consumer("millrace-lab") as consumer:
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
            while unread:
                if (message := consumer.poll(_TIMEOUT)) is None:
                    raise LabError(f"timed out reading {topic}")
                if not message.error():
                    records.append(
                        Record(
                            message.value(),
                            message.key(),
                            message.headers() or [],
                            message.timestamp()[1],
                            message.partition(),
                            message.offset(),
                        )
                    )
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unread.discard(message.partition())
                else:
                    raise LabError(f"cannot read {topic}: {message.error()}")
        return records

    def committed(self, group: str, topic: str) -> list[int | None]:
        """The group's offset in each partition."""
        return [one.offset for one in self._commits(group, topic)]

    def marks(self, group: str, topic: str) -> list[str]:
        """The metadata of the group's commit in each partition."""
        return [one.metadata for one in self._commits(group, topic)]

    def commit(self, group: str, topic: str, offsets: Iterable[int], metadata: str = "") -> None:
        """Sets a stopped group's offset in each partition, as an operator's tool would."""
        commits.store(self.brokers, group, topic, offsets, metadata)

    def members(self, group: str) -> int:
        return len(self.admin.describe_consumer_groups([group])[group].result().members)

    def _commits(self, group: str, topic: str) -> list[commits.Commit]:
        if not (partitions := self.partitions(topic)):
            raise LabError(f"there is no topic {topic}")
        return commits.fetch(self.brokers, group, topic, partitions)

    def _settings(self, more: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "bootstrap.servers": self.brokers,
            "log_level": 2,
            "reconnect.backoff.max.ms": 300,
            **more,
        }
