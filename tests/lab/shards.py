# SPDX-License-Identifier: Apache-2.0
"""Two real ClickHouse servers in one cluster, and a stand-in for the DDL queue that they lack."""

import re
import threading
from contextlib import ExitStack, closing
from pathlib import Path

from .clickhouse import ClickHouseServer, QueryError
from .process import free_port
from .proxy import forward
from .web import Exchange, Server

_ON_CLUSTER = re.compile(r" ON CLUSTER '(?:[^'\\]|\\.)*'")
_SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
_OWN = "<tcp_port>{0}</tcp_port><macros><server>{0}</server></macros>"
_TOO_LATE = (
    "Code: 159. DB::Exception: Distributed DDL task /ddl/query-0 is not finished on 1 of 2 hosts. "
    "They are going to execute the query in background. (TIMEOUT_EXCEEDED)\n"
)


class Shards(Server):
    """The cluster `pair`. Its `url` leads to the first server, but runs ON CLUSTER on both.

    The macro {server} tells them apart.

    It answers as ClickHouse does under distributed_ddl_output_mode = none. A server that is
    `lagging` runs nothing until catch_up(), and the statement times out at once.
    """

    def __init__(self, home: Path, config: str = "") -> None:
        ports: set[int] = set()
        while len(ports) < 2:
            ports.add(free_port())
        config += (
            f"<remote_servers><pair>{''.join(map(_SHARD.format, ports))}</pair></remote_servers>"
        )
        with ExitStack() as stack:
            self.servers: list[ClickHouseServer] = []
            for port in ports:
                server = ClickHouseServer(home / str(port), config=config + _OWN.format(port))
                self.servers.append(stack.enter_context(closing(server)))
            self.everywhere("SYSTEM START LISTEN TCP")
            self._stack = stack.pop_all()
        self.lagging: ClickHouseServer | None = None
        self.waited = 0  # the seconds for which ClickHouse would have waited for that one
        self.late_exception = ""  # if set, the answer to ON CLUSTER, after status 200
        self._backlog: list[str] = []
        self._queue = threading.Lock()
        super().__init__(self._serve)

    def everywhere(self, sql: str, **parameters: object) -> list[str]:
        return [server.query(sql, **parameters) for server in self.servers]

    def catch_up(self) -> None:
        with self._queue:
            while self.lagging and self._backlog:
                self.lagging.query(self._backlog.pop(0))
            self.lagging = None

    def close(self) -> None:
        super().close()
        self._stack.close()

    def _serve(self, exchange: Exchange) -> None:
        body = exchange.read_body()
        statement, clauses = _ON_CLUSTER.subn("", body.decode(errors="replace"), 1)
        if not clauses:
            exchange.reply(*forward(self.servers[0].url, exchange, body))
        elif self.late_exception:
            exchange.reply(200, f"{self.late_exception}\n".encode())
        elif exception := self._enqueue(statement, exchange.parameters):
            exchange.reply(500, exception.encode())
        else:
            exchange.reply(200, b"")

    def _enqueue(self, statement: str, parameters: dict[str, str]) -> str:
        """The first host's exception, if any."""
        assert parameters["distributed_ddl_output_mode"] == "none"
        exceptions = []
        with self._queue:
            for server in self.servers:
                if server is self.lagging:
                    self._backlog.append(statement)
                    continue
                try:
                    server.query(statement, **parameters)
                except QueryError as error:
                    exceptions.append(str(error))
            if not exceptions and self.lagging:
                self.waited = int(parameters.get("distributed_ddl_task_timeout", 180))
                exceptions.append(_TOO_LATE)
        return exceptions[0] if exceptions else ""
