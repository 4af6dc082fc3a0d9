# SPDX-License-Identifier: Apache-2.0
"""A real Kafka Connect worker, for running the Java connector beside millrace."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .clickhouse import ClickHouse
from .process import Child, LabError, downloaded, free_port
from .web import request

# Starts sooner than Connect's own options do, and runs slower.
QUICK_START = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")

_SETTINGS = {
    "key.converter": "org.apache.kafka.connect.storage.StringConverter",
    "value.converter": "org.apache.kafka.connect.json.JsonConverter",
    "value.converter.schemas.enable": "false",
    "offset.storage.file.filename": "source-offsets",
    # Scanning every class takes much longer than reading each plugin's manifest.
    "plugin.discovery": "service_load",
}


def clickhouse_sink(server: ClickHouse, database: str, topic: str) -> dict[str, str]:
    """The least that the Java connector needs to fill the table named after the topic."""
    address = urlsplit(server.url)
    return {
        "connector.class": "com.clickhouse.kafka.connect.ClickHouseSinkConnector",
        "topics": topic,
        "hostname": address.hostname or "",
        "port": str(address.port),
        "ssl": str(address.scheme == "https").lower(),
        "database": database,
        "username": server.user or "default",
        "password": server.password,
    }


class ConnectWorker:
    """A standalone worker. The connector NAME reads as the group connect-NAME.

    `plugins` is its plugin.path, `settings` are added to its properties, and `java` are the
    options of its JVM. `scripts/install-dependencies worker` downloads its jars.
    """

    def __init__(
        self,
        home: Path,
        brokers: str,
        plugins: Path,
        settings: Mapping[str, str] | None = None,
        java: Sequence[str] = QUICK_START,
    ) -> None:
        if not plugins.is_dir():
            raise LabError(f"the plugin directory {plugins} does not exist")
        self.url = f"http://127.0.0.1:{free_port()}"
        self._home, self._java = home, java
        properties = {
            **_SETTINGS,
            "bootstrap.servers": brokers,
            "listeners": self.url,
            "plugin.path": str(plugins.resolve()),
            **(settings or {}),
        }
        home.mkdir(parents=True)
        (home / "worker.properties").write_text(
            "".join(f"{key}={value}\n" for key, value in properties.items())
        )
        self.start()

    def start(self) -> None:
        """A standalone worker starts with no connectors."""
        argv = [
            "java",
            *self._java,
            "-XX:-UsePerfData",
            f"-Djava.io.tmpdir={self._home}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-cp",
            f"{downloaded('worker')}/*",
            "org.apache.kafka.connect.cli.ConnectStandalone",
            "worker.properties",
        ]
        self.child = Child(argv, self._home / "console")
        self.child.await_ready("Kafka Connect", self._probe, seconds=300)

    def call(self, method: str, path: str, body: object = None) -> Any:
        """The reply of the REST API, decoded."""
        sent = None if body is None else json.dumps(body).encode()
        headers = [("Content-Type", "application/json")]
        status, reply = request(method, self.url + path, sent, headers)
        if status >= 300:
            raise LabError(f"Kafka Connect answered {method} {path} with {status}: {reply}")
        return json.loads(reply) if reply else None

    def create(self, name: str, config: Mapping[str, str]) -> None:
        self.call("PUT", f"/connectors/{name}/config", dict(config))
        deadline = time.monotonic() + 120
        while not self.check(name):
            if time.monotonic() > deadline:
                raise LabError(f"the tasks of {name} did not start:\n{self.child.stderr[-2000:]}")
            time.sleep(0.1)

    def check(self, name: str) -> int:
        """How many tasks are running. Raises LabError if one has failed."""
        status = self.call("GET", f"/connectors/{name}/status")
        for part in [status["connector"], *status["tasks"]]:
            if part["state"] == "FAILED":
                lines = part.get("trace", "").splitlines()
                causes = "\n".join(line[:500] for line in lines if not line.startswith("\t"))
                raise LabError(f"the connector {name} failed: {causes}")
        return sum(task["state"] == "RUNNING" for task in status["tasks"])

    def delete(self, name: str) -> None:
        """An orderly stop, which commits the connector's offsets."""
        self.call("DELETE", f"/connectors/{name}")

    def kill(self) -> None:
        self.child.kill()

    def close(self) -> None:
        self.kill()

    def _probe(self) -> None:
        if request("GET", f"{self.url}/health")[0] != 200:
            raise ConnectionError
