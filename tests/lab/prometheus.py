# SPDX-License-Identifier: Apache-2.0
"""A real Prometheus that scrapes one target, and a reader of the page that it scrapes."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .process import Child, LabError, free_port
from .web import request

_SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
_LABEL = re.compile(r'(\w+)="((?:\\.|[^"\\])*)"')


@dataclass
class Sample:
    name: str
    labels: dict[str, str]
    value: float


class Scrape:
    """One reading of /metrics."""

    def __init__(self, url: str) -> None:
        self.text = request("GET", f"{url}/metrics")[1]
        self.types = dict(re.findall(r"^# TYPE (\w+) (\w+)$", self.text, re.MULTILINE))
        self.samples = [
            Sample(found[1], dict(_LABEL.findall(found[2] or "")), float(found[3]))
            for line in self.text.splitlines()
            if (found := _SAMPLE.fullmatch(line))
        ]

    def select(self, name: str, **labels: str) -> list[Sample]:
        """`name` may leave out "millrace_"."""
        return [
            sample
            for sample in self.samples
            if sample.name in (name, f"millrace_{name}") and labels.items() <= sample.labels.items()
        ]

    def total(self, name: str, **labels: str) -> float | None:
        """None if there is no such series."""
        values = [sample.value for sample in self.select(name, **labels)]
        return sum(values) if values else None


class Prometheus:
    def __init__(self, directory: Path, target: str, rules: Path) -> None:
        directory.mkdir()
        settings = {
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": [str(rules)],
            "scrape_configs": [{"job_name": "job", "static_configs": [{"targets": [target]}]}],
        }
        (directory / "settings.yml").write_text(json.dumps(settings))
        self.address = f"127.0.0.1:{free_port()}"
        self._child = Child(
            [
                "prometheus",
                f"--config.file={directory}/settings.yml",
                f"--storage.tsdb.path={directory}/data",
                f"--web.listen-address={self.address}",
                "--scrape.discovery-reload-interval=100ms",
            ],
            directory / "prometheus",
        )

    def ask(self, path: str, **parameters: str) -> Any:
        """The data of an API call, or None while the server is starting."""
        if self._child.wait() is not None:
            raise LabError(f"Prometheus has exited: {self._child.stderr[-2000:]}")
        try:
            status, body = request(
                "GET", f"http://{self.address}/api/v1/{path}?{urlencode(parameters)}"
            )
        except OSError:
            return None
        if status not in (200, 503):
            raise LabError(f"Prometheus refuses {parameters}: {body}")
        return json.loads(body)["data"] if status == 200 else None

    def query(self, expression: str) -> list[float]:
        data = self.ask("query", query=expression)
        return [float(one["value"][1]) for one in data["result"]] if data else []

    def close(self) -> None:
        self._child.kill()
