# SPDX-License-Identifier: Apache-2.0
"""The HTTP client and server that the rest of the lab is built on."""

import http.client
import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

Headers = Iterable[tuple[str, str]]


def connect(url: str) -> http.client.HTTPConnection:
    address = urlsplit(url)
    kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    return kind(address.netloc, timeout=120)


def request_bytes(
    method: str, url: str, body: bytes | memoryview | None = None, headers: Headers = ()
) -> tuple[int, bytes]:
    """The status and the body of the reply."""
    target = urlsplit(url)._replace(scheme="", netloc="").geturl()
    with closing(connect(url)) as connection:
        connection.request(method, target, body, dict(headers))
        reply = connection.getresponse()
        return reply.status, reply.read()


def request(
    method: str, url: str, body: bytes | None = None, headers: Headers = ()
) -> tuple[int, str]:
    status, reply = request_bytes(method, url, body, headers)
    return status, reply.decode(errors="backslashreplace")


class Exchange(BaseHTTPRequestHandler):
    """One request and its reply. The base class answers `Expect: 100-continue`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def do_GET(self) -> None:
        self.server.serve(self)

    do_POST = do_GET

    @property
    def parameters(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.path).query))

    def read_body(self) -> bytes:
        """The whole body, unchunked. Raises ConnectionError if the client cuts it off."""
        if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
            return self._read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self._line().split(b";")[0], 16):
            chunks.append(self._read(size + 2)[:-2])
        while self._line().strip():
            pass
        return b"".join(chunks)

    def _read(self, size: int) -> bytes:
        if len(data := self.rfile.read(size)) < size:
            raise ConnectionError("body cut off")
        return data

    def _line(self) -> bytes:
        if not (line := self.rfile.readline()).endswith(b"\n"):
            raise ConnectionError("body cut off")
        return line

    def reply(self, status: int, body: bytes, headers: Headers = ()) -> None:
        self.send_response_only(status)
        for name, value in [*headers, ("Content-Length", str(len(body)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def hang_up(self) -> None:
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    """Calls serve for each request, from a thread per connection."""

    request_queue_size = 64

    def __init__(
        self, serve: Callable[[Exchange], None], tls: ssl.SSLContext | None = None
    ) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.serve = serve
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(error := sys.exception(), ConnectionError | ssl.SSLError):
            print(f"{self.url}: {error!r}", file=sys.stderr)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
