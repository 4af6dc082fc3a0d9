# SPDX-License-Identifier: Apache-2.0
"""A real single-node Kafka broker that can be killed and restarted on the same data."""

import base64
import secrets
from collections.abc import Mapping
from pathlib import Path

from confluent_kafka import KafkaException

from .kafka import Kafka
from .process import Child, LabError, downloaded, free_port

_SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    # Groups and transactions on one node.
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "2",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    # A misspelt topic must be an error, and records may carry old timestamps.
    "auto.create.topics.enable": "false",
    "log.retention.ms": "-1",
    # Whatever a test may wait for happens soon.
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "500",
    "log.cleaner.backoff.ms": "500",
    "log.initial.task.delay.ms": "500",
    "log.retention.check.interval.ms": "1000",
    "log.segment.delete.delay.ms": "1000",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
    # Small enough to share two cores with the program under test.
    "log.cleaner.dedupe.buffer.size": str(32 << 20),
    "log.index.size.max.bytes": str(1 << 20),
    "num.io.threads": "4",
    "num.network.threads": "2",
}

_JAVA = [
    "java",
    "-Xmx768m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
]


class Broker(Kafka):
    """`settings` are added to the broker's properties.

    `listeners` gives the protocol of each further listener, and `addresses` then has their ports.
    `joins` is a broker whose cluster this one becomes a node of, and that node's number.
    """

    def __init__(
        self,
        home: Path,
        settings: Mapping[str, str] | None = None,
        listeners: Mapping[str, str] | None = None,
        joins: "tuple[Broker, int] | None" = None,
    ) -> None:
        protocols = {"PLAINTEXT": "PLAINTEXT", **(listeners or {})}
        self.addresses = {name: f"127.0.0.1:{free_port()}" for name in protocols}
        advertised = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        controller = f"127.0.0.1:{free_port()}"
        super().__init__(self.addresses["PLAINTEXT"])
        self._home = home
        properties = {
            **_SETTINGS,
            "listeners": f"{advertised},CONTROLLER://{controller}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": ",".join(
                f"{name}:{kind}" for name, kind in {**protocols, "CONTROLLER": "PLAINTEXT"}.items()
            ),
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": str(home / "data"),
            **(settings or {}),
        }
        self._cluster: str = base64.urlsafe_b64encode(secrets.token_bytes(16)).decode().rstrip("=")
        self._voters: str = properties["controller.quorum.voters"]
        if joins is not None:
            self._cluster = joins[0]._cluster
            properties |= {
                "process.roles": "broker",
                "node.id": str(joins[1]),
                "listeners": advertised,
                "controller.quorum.voters": joins[0]._voters,
            }
        home.mkdir(parents=True)
        (home / "server.properties").write_text(
            "".join(f"{k}={v}\n" for k, v in properties.items())
        )
        self._format()
        self.start()

    def start(self) -> None:
        self.child = self._java("kafka.Kafka", "server.properties")
        self.child.await_ready("Kafka", self._probe)

    def kill(self) -> None:
        """SIGKILL. The data stays for start()."""
        self.child.kill()

    def close(self) -> None:
        self.kill()

    def _java(self, *arguments: str) -> Child:
        # Compression libraries unpack themselves into java.io.tmpdir, and a kill leaves them there.
        places = [f"-Djava.io.tmpdir={self._home}", "-cp", f"{downloaded('kafka')}/*"]
        return Child([*_JAVA, *places, *arguments], self._home / "console")

    def _format(self) -> None:
        tool = self._java(
            "kafka.tools.StorageTool",
            "format",
            "--config=server.properties",
            f"--cluster-id={self._cluster}",
        )
        if tool.wait(180) != 0:
            tool.kill()
            raise LabError(f"cannot format Kafka's storage:\n{tool.stdout}{tool.stderr}")

    def _probe(self) -> None:
        try:
            serving = self.admin.list_topics(timeout=0.5).brokers
        except KafkaException as error:
            raise ConnectionError from error
        if not serving:
            raise ConnectionError
