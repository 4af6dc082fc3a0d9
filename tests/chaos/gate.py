# SPDX-License-Identifier: Apache-2.0
"""Spoils the SQLite example's commits, as the lab's proxy does inserts. See sqlite-gate.c."""

import socket
import socketserver
import sqlite3
import threading
from collections import deque
from contextlib import suppress

from lab import Fault

SPOILS = ("lose-reply", "hold-reply", "hold-request", "refuse")
_LONGEST_HOLD = 300


class Gate(socketserver.ThreadingTCPServer):
    """Each fault strikes once, and the sink is told of a failure whatever has become of its rows.

    lose-reply    commits
    hold-reply    commits, and stays silent until `release` is set
    hold-request  commits only once `release` is set, long after `may_finish` was asked
    refuse        does not commit
    """

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.tokens: list[str] = []  # an empty one for each commit that passed untouched
        self._faults: deque[Fault] = deque()
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def inject(self, fault: Fault) -> Fault:
        with self._lock:
            self._faults.append(fault)
        return fault

    def withdraw(self, fault: Fault) -> None:
        with self._lock:
            self._faults = deque(other for other in self._faults if other is not fault)
        fault.release.set()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def finish_request(self, request: socket.socket, _address: object) -> None:
        with self._lock:
            fault = self._faults.popleft() if self._faults else None
        with suppress(ConnectionError):  # the process was killed
            if fault:
                _spoil(fault, request)
            elif _commit(request):
                self.tokens.append("")
                request.sendall(bytes([sqlite3.SQLITE_OK]))


def _commit(sink: socket.socket) -> bool:
    sink.sendall(bytes([sqlite3.SQLITE_OK]))
    return bool(sink.recv(1))


def _spoil(fault: Fault, sink: socket.socket) -> None:
    try:
        if fault.kind == "hold-request":
            fault.struck.set()
            fault.release.wait(_LONGEST_HOLD)
        if fault.kind != "refuse":
            _commit(sink)
    finally:
        fault.struck.set()
    if fault.kind == "hold-reply":
        fault.release.wait(_LONGEST_HOLD)
    sink.sendall(bytes([sqlite3.SQLITE_FULL if fault.kind == "refuse" else sqlite3.SQLITE_BUSY]))
