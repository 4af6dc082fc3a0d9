"""What the tests of check --online, preview and ddl have in common."""

import json
from collections.abc import Iterable

from local import configure, pipeline

from lab import Rig


def from_file(rig: Rig, lines: Iterable[str], *settings: str, sink: str = "", value="json") -> str:
    """A pipeline from these lines to the rig's table. It is quicker than one from Kafka."""
    (rig.directory / "in.jsonl").write_text("".join(f"{line}\n" for line in lines))
    own = f'plugin = "clickhouse"; url = "{rig.clickhouse.address}"; database = "@database@";'
    source = 'path = "@directory@/in.jsonl"; topic = "@table@";'
    return configure(rig, pipeline(*settings, source=source, value=value, sink=f"{own} {sink}"))


def result(rig: Rig, *arguments: str, status: int = 0) -> dict:
    """What a command says of its only pipeline."""
    [only] = json.loads(rig.millrace(*arguments, "--json", status=status).stdout)
    return only


def findings(report: dict, verdict: str, subject: str = "") -> list[str]:
    return [
        f"{one['finding']}; {one['remedy']}"
        for one in report["findings"]
        if one["verdict"] == verdict and subject in ("", one["subject"])
    ]
