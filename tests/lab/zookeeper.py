# SPDX-License-Identifier: Apache-2.0
"""Debian's ZooKeeper, alone, for ClickHouse's KeeperMap tables."""

import socket
from pathlib import Path

from .process import Child, LabError, free_port

_JAR = Path("/usr/share/java/zookeeper.jar")

_CONFIG = """dataDir={home}/data
clientPortAddress=127.0.0.1
clientPort={port}
admin.enableServer=false
forceSync=no
"""

_FOR_CLICKHOUSE = """<zookeeper><node><host>127.0.0.1</host><port>{port}</port></node></zookeeper>
  <keeper_map_path_prefix>/keeper-map</keeper_map_path_prefix>"""


class ZooKeeper:
    """`config` is the XML that points a ClickHouseServer at it."""

    def __init__(self, home: Path) -> None:
        if not _JAR.exists():
            raise LabError(f"{_JAR} is missing; run scripts/install-dependencies")
        self._home, self._port = home, free_port()
        self.config = _FOR_CLICKHOUSE.format(port=self._port)
        home.mkdir(parents=True)
        (home / "zoo.cfg").write_text(_CONFIG.format(home=home, port=self._port))
        self.start()

    def start(self) -> None:
        argv = [
            "java",
            "-Xmx128m",
            "-XX:-UsePerfData",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            *("-cp", str(_JAR)),
            "org.apache.zookeeper.server.ZooKeeperServerMain",
            "zoo.cfg",
        ]
        self._child = Child(argv, self._home / "console")
        self._child.await_ready("ZooKeeper", self._probe)

    def _probe(self) -> None:
        with socket.create_connection(("127.0.0.1", self._port), 2) as connection:
            connection.sendall(b"srvr")
            if b"Zookeeper version" not in connection.recv(4096):
                raise ConnectionError("not serving yet")

    def kill(self) -> None:
        """SIGKILL. The data stays for start()."""
        self._child.kill()

    def close(self) -> None:
        self.kill()
