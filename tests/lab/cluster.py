# SPDX-License-Identifier: Apache-2.0
"""Several real brokers in one cluster."""

import time
from contextlib import ExitStack, closing
from pathlib import Path

from .broker import Broker
from .kafka import Kafka
from .process import LabError


class Cluster(Kafka):
    """The first node is also the controller. A topic's partitions are spread over all."""

    def __init__(self, home: Path, nodes: int) -> None:
        with ExitStack() as stack:
            first = stack.enter_context(closing(Broker(home / "1")))
            super().__init__(first.brokers)
            for node in range(2, nodes + 1):
                stack.enter_context(closing(Broker(home / str(node), joins=(first, node))))
            deadline = time.monotonic() + 60
            while len(self.admin.list_topics(timeout=60).brokers) < nodes:
                if time.monotonic() > deadline:
                    raise LabError("the brokers did not form a cluster")
                time.sleep(0.1)
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()
