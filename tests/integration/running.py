# SPDX-License-Identifier: Apache-2.0
"""A millrace that keeps running, and the ways to talk to it."""

import json
import os
import re
import signal
from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from local import pipeline

from lab import Child, Rig, request

LISTEN = 'listen = "127.0.0.1:0";'
JSON_TYPE = {"Content-Type": "application/json"}


def own_places(rig: Rig) -> dict[str, str]:
    """Variables that keep a test's sockets and connectors apart from any other process's."""
    if "sockets" not in rig.placeholders:
        # A socket's path must be short, which the test's directory is not.
        rig.placeholders["sockets"] = rig.enter_context(TemporaryDirectory())
    return {
        "MILLRACE_RUNTIME_DIR": rig.placeholders["sockets"],
        "XDG_STATE_HOME": str(rig.directory / "state"),
        "STATE_DIRECTORY": "",
    }


def status(rig: Rig, *arguments: str) -> Child:
    child = rig.start("status", *arguments, env=own_places(rig))
    rig.finish(child)
    rig.children.insert(0, rig.children.pop())  # so that a failure shows the daemon's log
    return child


def feed(rig: Rig, name: str) -> TextIO:
    """The writing end of the endless input of piped(name)."""
    path = rig.directory / f"{name}.in"
    os.mkfifo(path)
    return rig.enter_context(open(os.open(path, os.O_RDWR), "w", buffering=1))


def piped(name: str, *settings: str, out: str = "", time: str = "20ms") -> str:
    return pipeline(
        f'buffer = {{ time = "{time}"; }};',
        *settings,
        name=name,
        source=f'path = "{name}.in";',
        sink=f'plugin = "file"; path = "{out or name}.out";',
    )


class Daemon:
    def __init__(self, rig: Rig, *arguments: str, env: Mapping[str, str] | None = None) -> None:
        self.rig = rig
        self.child = rig.start("run", *arguments, env={**own_places(rig), **(env or {})})
        self.replies = ""

    def await_log(self, text: str, times: int = 1) -> None:
        self.rig.wait_until(f"it logs {text!r}", lambda: self.child.stderr.count(text) >= times)

    @property
    def url(self) -> str:
        self.await_log("listening on")
        return re.findall(r"listening on (\S+)", self.child.stderr)[0]

    def call(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] = JSON_TYPE
    ) -> tuple[int, Any]:
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        code, text = request(method, self.url + path, data, headers.items())
        self.replies += text
        return code, json.loads(text) if text else None

    def get(self, path: str) -> Any:
        code, body = self.call("GET", path)
        assert code == 200, body
        return body

    def page(self, name: str) -> tuple[int, str]:
        return request("GET", f"{self.url}/{name}")

    def state(self, connector: str) -> str:
        return self.get(f"/connectors/{connector}/status")["connector"]["state"]

    def pipelines(self) -> dict[str, Any]:
        """What `status --json` says of this process."""
        rows = json.loads(status(self.rig, "--json").stdout or "[]")
        return {row["pipeline"]: row for row in rows if row["process"]["pid"] == self.child.pid}

    def await_value(self, name: str, key: str, value: object) -> None:
        self.rig.wait_until(
            f"{name}'s {key} is {value}", lambda: self.pipelines().get(name, {}).get(key) == value
        )

    def reload(self) -> str:
        """Returns what it logged meanwhile."""
        before = self.child.stderr
        self.child.signal(signal.SIGHUP)
        self.await_log("reloaded", before.count("reloaded") + 1)
        return self.child.stderr[len(before) :]

    def stop(self) -> None:
        self.rig.stop(self.child)
