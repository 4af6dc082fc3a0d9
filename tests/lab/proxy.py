# SPDX-License-Identifier: Apache-2.0
"""An HTTP proxy in front of ClickHouse that spoils chosen INSERTs and passes everything else."""

import http.client
import re
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Literal

from . import compression
from .web import Exchange, Server, connect

_HOP_HEADERS = {"connection", "content-length", "expect", "host", "keep-alive", "transfer-encoding"}
_NAME = r""" `(?:[^`\\]|\\.)+` | "(?:[^"\\]|\\.)+" | \w+ """
_INSERT = re.compile(
    r"\s* (?: INSERT \s+ INTO \s+ (?: TABLE \s+ )? | ALTER \s+ TABLE \s+ (?= \S+ \s+ UPDATE ) )"
    rf"(?: (?:{_NAME}) \s* \. \s* )? ({_NAME})",
    re.IGNORECASE | re.VERBOSE,
)
_TOKEN = re.compile(r"insert_deduplication_token\s*=\s*'([^']*)'")
_LONGEST_HOLD = 300


@dataclass
class Fault:
    """What happens to the next `times` INSERTs into `table`. An ALTER UPDATE counts as one.

    lose-reply    forwards the request, then closes the connection without a word
    hold-reply    the same, but stays silent until `release` is set
    cut-reply     forwards the request, then sends a 200 that ends before its stated length
    cut-body      forwards half of the body, then closes both connections
    hold-request  closes the connection, and forwards the request once `release` is set
    refuse        answers `status`, which may be 200, with the exception `code`; forwards nothing
    """

    kind: Literal["lose-reply", "hold-reply", "cut-reply", "cut-body", "hold-request", "refuse"]
    table: str
    times: int = 1
    code: int = 252
    status: int = 500
    tokens: list[str] = field(default_factory=list)  # of the INSERTs spoilt so far
    struck: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)


class FaultProxy(Server):
    """Sends requests to its `upstreams` in turn, so with several it is a load balancer."""

    def __init__(self, *upstreams: str) -> None:
        self.upstreams = list(upstreams)
        self.down = False  # while set, every request gets 503
        self.requests = 0
        self.tokens: list[str] = []  # of the INSERTs passed through untouched; "" for none
        self._faults: list[Fault] = []
        self._lock = threading.Lock()
        super().__init__(self._serve)

    def inject(self, fault: Fault) -> Fault:
        with self._lock:
            self._faults.append(fault)
        return fault

    def withdraw(self, fault: Fault) -> None:
        """Releases what the fault holds. It spoils no further INSERT."""
        with self._lock:
            self._faults = [other for other in self._faults if other is not fault]
        fault.release.set()

    def heal(self) -> None:
        self.down = False
        for fault in list(self._faults):
            self.withdraw(fault)

    def close(self) -> None:
        self.heal()
        super().close()

    def _serve(self, exchange: Exchange) -> None:
        body = exchange.read_body()
        with self._lock:
            upstream = self.upstreams[self.requests % len(self.upstreams)]
            self.requests += 1
        if self.down:
            exchange.reply(503, b"Service Unavailable\n")
        elif fault := self._fault_for(exchange, body):
            _spoil(fault, upstream, exchange, body)
        else:
            exchange.reply(*forward(upstream, exchange, body))

    def _fault_for(self, exchange: Exchange, body: bytes) -> Fault | None:
        parameters = exchange.parameters
        statement = parameters.get("query") or compression.head(
            body,
            exchange.headers.get("Content-Encoding", ""),
            parameters.get("decompress") == "1",
        ).decode(errors="replace")
        if not (insert := _INSERT.match(statement)):
            return None
        inline = _TOKEN.search(statement)
        token = inline[1] if inline else parameters.get("insert_deduplication_token", "")
        with self._lock:
            for fault in self._faults:
                if fault.table == insert[1].strip('`"') and len(fault.tokens) < fault.times:
                    fault.tokens.append(token)
                    return fault
            self.tokens.append(token)
        return None


def _spoil(fault: Fault, upstream: str, exchange: Exchange, body: bytes) -> None:
    if fault.kind == "refuse":
        text = f"Code: {fault.code}. DB::Exception: Injected fault.\n".encode()
        fault.struck.set()
        exchange.reply(
            fault.status,
            b"" if fault.status == 200 else text,
            [("X-ClickHouse-Exception-Code", str(fault.code))],
        )
        return
    exchange.close_connection = True
    if fault.kind == "hold-request":
        exchange.hang_up()
        fault.struck.set()
        fault.release.wait(_LONGEST_HOLD)
    if fault.kind == "cut-body":
        _forward_half(upstream, exchange, body)
    else:
        forward(upstream, exchange, body)
    fault.struck.set()
    if fault.kind == "hold-reply":
        fault.release.wait(_LONGEST_HOLD)
    elif fault.kind == "cut-reply":
        exchange.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n")


def _end_to_end(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() not in _HOP_HEADERS]


def forward(
    upstream: str, exchange: Exchange, body: bytes
) -> tuple[int, bytes, list[tuple[str, str]]]:
    headers = dict(_end_to_end(exchange.headers.items()))
    try:
        with closing(connect(upstream)) as connection:
            connection.request(exchange.command, exchange.path, body or None, headers)
            reply = connection.getresponse()
            return reply.status, reply.read(), _end_to_end(reply.getheaders())
    except (OSError, http.client.HTTPException):
        return 502, b"Bad Gateway\n", []


def _forward_half(upstream: str, exchange: Exchange, body: bytes) -> None:
    headers = {**dict(_end_to_end(exchange.headers.items())), "Content-Length": str(len(body))}
    with suppress(OSError), closing(connect(upstream)) as connection:
        connection.request(exchange.command, exchange.path, body[: len(body) // 2], headers)
