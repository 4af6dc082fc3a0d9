# SPDX-License-Identifier: Apache-2.0
"""What may stand between millrace and ClickHouse: nginx for TLS, an HTTP proxy, a SOCKS proxy."""

import os
import shutil
import socket
from collections.abc import Sequence
from pathlib import Path

from .authority import SECRET
from .process import Child, LabError, free_port

PROXY_USER = "courier"

_NGINX = """daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
  log_format brief '$ssl_server_name $ssl_client_s_dn';
  access_log access.log brief;
  {temporary}
  client_max_body_size 0;
  proxy_http_version 1.1;
  proxy_request_buffering off;
  ssl_protocols TLSv1.2 TLSv1.3;
  {servers}
}}"""


class Gateway:
    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True)
        self.home, self.port = home, free_port()

    def _run(self, program: str, *arguments: str) -> None:
        if not (path := shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")):
            raise LabError(f"{program} is missing; run scripts/install-dependencies")
        self.child = Child([path, *arguments], self.home / "console")
        self.child.await_ready(
            program, lambda: socket.create_connection(("127.0.0.1", self.port)).close()
        )

    def close(self) -> None:
        self.child.kill()


class Nginx(Gateway):
    """Ends TLS in front of `upstream`. Each of `servers` is the directives of a virtual server."""

    def __init__(self, home: Path, upstream: str, servers: Sequence[str]) -> None:
        super().__init__(home)
        self.url = f"https://127.0.0.1:{self.port}"
        kinds = ("client_body", "fastcgi", "proxy", "scgi", "uwsgi")
        common = f"listen 127.0.0.1:{self.port} ssl; location / {{ proxy_pass {upstream}; }}"
        config = _NGINX.format(
            temporary=" ".join(f"{kind}_temp_path {kind};" for kind in kinds),
            servers="\n".join(f"server {{ {common} {server} }}" for server in servers),
        )
        (home / "nginx.conf").write_text(config)
        self._run("nginx", "-p", str(home), "-e", "stderr", "-c", "nginx.conf")

    def clients(self) -> set[str]:
        """The server name and the certificate's subject of every request, with - for none."""
        return set((self.home / "access.log").read_text().splitlines())


class HttpProxy(Gateway):
    """tinyproxy. It wants PROXY_USER and SECRET, and makes tunnels to one port only."""

    def __init__(self, home: Path, tunnel_port: int) -> None:
        super().__init__(home)
        (home / "proxy.conf").write_text(
            f"Listen 127.0.0.1\nPort {self.port}\nLogLevel Connect\nTimeout 600\n"
            f"BasicAuth {PROXY_USER} {SECRET}\nConnectPort {tunnel_port}\n"
        )
        self._run("tinyproxy", "-d", "-c", "proxy.conf")


class SocksProxy(Gateway):
    """microsocks. It wants PROXY_USER and SECRET."""

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        login = ["-u", PROXY_USER, "-P", SECRET]
        self._run("microsocks", "-i", "127.0.0.1", "-p", str(self.port), *login)
