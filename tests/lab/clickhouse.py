# SPDX-License-Identifier: Apache-2.0
"""A client for ClickHouse, and a real server that can be killed and restarted on the same data."""

import base64
import sys
from pathlib import Path
from urllib.parse import unquote, urlencode, urlsplit

from .process import Child, LabError, downloaded, free_port
from .web import Headers, request_bytes

# The embedded build serves only while its query runs, so the query never ends.
_SERVE = (
    "SYSTEM START LISTEN HTTP; "
    "SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size=1 FORMAT Null"
)

_CONFIG = """<clickhouse>
  <logger><level>warning</level><log>{home}/server.log</log></logger>
  <users_config>{home}/users.xml</users_config>
  <query_log><database>system</database><table>query_log</table></query_log>
  {config}
</clickhouse>"""

_USERS = """<clickhouse>
  <profiles><default/></profiles>
  <users>
    <default><password/><profile>default</profile><access_management>1</access_management></default>
    <{user}><password>{password}</password><profile>default</profile></{user}>
    {users}
  </users>
</clickhouse>"""


class QueryError(LabError):
    """ClickHouse refused a query."""


class ClickHouse:
    """The server at an address of the form http[s]://[USER:PASSWORD@]HOST:PORT."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.address = address
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self.user = unquote(parts.username or "")
        self.password = unquote(parts.password or "")

    def query(self, sql: str | bytes, **parameters: object) -> str:
        """Runs one statement. A parameter is `database`, or any setting."""
        reply = self.post(sql.encode() if isinstance(sql, str) else sql, [], **parameters)
        return reply.decode(errors="backslashreplace").removesuffix("\n")

    def post(self, body: bytes | memoryview, headers: Headers, /, **parameters: object) -> bytes:
        """As query(), for a compressed body or a binary reply."""
        login = base64.b64encode(f"{self.user or 'default'}:{self.password}".encode()).decode()
        url = f"{self.url}/?{urlencode({'wait_end_of_query': 1, **parameters})}"
        status, reply = request_bytes(
            "POST", url, body, [("Authorization", f"Basic {login}"), *headers]
        )
        if status != 200:
            reason, start = reply.decode(errors="backslashreplace").strip(), bytes(body[:500])
            raise QueryError(f"{reason}\nin: {start!r}")
        return reply


class ClickHouseServer(ClickHouse):
    """Has the user `default`, with no password, and USER with PASSWORD.

    `config` and `users` are further XML for the server's configuration and its list of users.
    """

    USER = "loader"
    PASSWORD = "heron-7Qx-weir"

    def __init__(
        self, home: Path, timezone: str = "UTC", config: str = "", users: str = ""
    ) -> None:
        self._port = free_port()
        super().__init__(f"http://127.0.0.1:{self._port}")
        self._home, self._timezone = home, timezone
        self.data = home / "data"
        home.mkdir(parents=True)
        (home / "users.xml").write_text(
            _USERS.format(user=self.USER, password=self.PASSWORD, users=users)
        )
        (home / "config.xml").write_text(_CONFIG.format(home=home, config=config))
        self.start()

    def start(self) -> None:
        argv = [
            sys.executable,
            "-I",
            str(Path(__file__).with_name("embedded.py")),
            str(downloaded("clickhouse/libchdb.so")),
            f"--config-file={self._home}/config.xml",
            f"--path={self.data}",
            "--log-level=warning",
            "--listen_host=127.0.0.1",
            f"--http_port={self._port}",
            "--multiquery",
            f"--query={_SERVE}",
        ]
        self.child = Child(argv, self._home / "console", {"TZ": self._timezone})
        self.child.await_ready("ClickHouse", lambda: self.query("SELECT 1"))

    def kill(self) -> None:
        """SIGKILL. The data stays for start()."""
        self.child.kill()

    def close(self) -> None:
        self.kill()
