# SPDX-License-Identifier: Apache-2.0
"""Moves a topic into ClickHouse with an installed millrace, as its user would.

The configuration is the one that is installed, with the lab's names in it.
"""

import argparse
import json
import shlex
from pathlib import Path

from lab import WINDOW, Rig, Servers

IDS = range(1000)
ADDRESS = "someone@example.org"


def shell(rig: Rig, enter: list[str], command: str) -> None:
    print(f"$ {command}", flush=True)
    child = rig.millrace(*enter[1:], "sh", "-ec", command)
    print(child.stdout, child.stderr, sep="", end="")


def configure(rig: Rig, example: str, with_plugin: bool) -> None:
    changes = {
        "localhost:9092": "@brokers@",
        "http://localhost:8123": "@url@",
        '"orders"': '"@name@"',
        '"default"': '"@database@"',
        "#delivery": "delivery",
    }
    if rig.clickhouse.user:
        changes['#user = "millrace"'] = f"user = {json.dumps(rig.clickhouse.user)}"
        changes['#password = "${env:CLICKHOUSE_PASSWORD}"'] = (
            f"password = {json.dumps(rig.clickhouse.password)}"
        )
    if with_plugin:
        changes["pipelines = "] = 'plugin_path = "x";\npipelines = '
        changes["value = "] = 'transforms = ({ plugin = "x"; field = "email"; }); value = '
    for shown, real in changes.items():
        assert shown in example, f"the installed configuration has no {shown}"
        example = example.replace(shown, real)
    rig.write("millrace.conf", example)


def move_topic(rig: Rig, enter: list[str], example: str, with_plugin: bool) -> None:
    rig.create_table("id Int64, email String", WINDOW)
    rig.create_topic(partitions=2)
    rig.produce(json.dumps({"id": n, "email": ADDRESS}) for n in IDS)
    configure(rig, example, with_plugin)
    if with_plugin:
        shell(rig, enter, "millrace new-plugin transform x; make -C x check")
    shell(rig, enter, "millrace run --until-end millrace.conf")
    rig.expect_ids(IDS)
    assert rig.rows("SELECT DISTINCT email FROM @table@") == [["***" if with_plugin else ADDRESS]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="installed", description=__doc__)
    parser.add_argument("--plugin", action="store_true", help="build a transform, and use it")
    parser.add_argument("configuration", type=Path, help="the installed millrace.conf")
    parser.add_argument("directory", type=Path, help="an empty one to work in")
    parser.add_argument("enter", type=shlex.split, help="runs its arguments in that directory")
    given = parser.parse_args()
    with (
        Servers() as servers,
        Rig(given.enter[0], given.directory, servers.kafka, servers.clickhouse) as rig,
    ):
        try:
            move_topic(rig, given.enter, given.configuration.read_text(), given.plugin)
        except AssertionError:
            print(rig.evidence())
            raise


main()
