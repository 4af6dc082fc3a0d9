# SPDX-License-Identifier: Apache-2.0
"""The servers that a run works with."""

import os
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from .broker import Broker
from .clickhouse import ClickHouse, ClickHouseServer
from .kafka import Kafka
from .zookeeper import ZooKeeper


class Servers(ExitStack):
    """Uses the servers that $KAFKA_BROKERS and $CLICKHOUSE_URL name, and starts the others.

    On leaving, it stops those that it started and removes `home`.
    """

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.home = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="millrace-lab-"))
            )
            if brokers := os.environ.get("KAFKA_BROKERS"):
                self.kafka = Kafka(brokers)
            else:
                self.kafka = stack.enter_context(closing(Broker(self.home / "kafka")))
            if address := os.environ.get("CLICKHOUSE_URL"):
                self.clickhouse = ClickHouse(address)
            else:
                keeper = stack.enter_context(closing(ZooKeeper(self.home / "zookeeper")))
                self.clickhouse = stack.enter_context(
                    closing(ClickHouseServer(self.home / "clickhouse", config=keeper.config))
                )
            self.push(stack.pop_all())
        return self

    def variables(self) -> dict[str, str]:
        """What points another process at these servers."""
        return {"KAFKA_BROKERS": self.kafka.brokers, "CLICKHOUSE_URL": self.clickhouse.address}
