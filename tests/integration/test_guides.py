# SPDX-License-Identifier: Apache-2.0
"""The examples in the guides to security, tuning and scaling."""

import re
from typing import Any

import kubernetes_validate
import pytest
import yaml
from guarded import DOCS

from lab import EXACTLY_ONCE, WINDOW, Child, Rig, free_port, request

pytestmark = pytest.mark.plain

IDS = range(100)
REQUIRED = {
    "source": 'source = { plugin = "kafka"; brokers = "kafka:9092"; topics = ["orders"]; };',
    "sink": 'sink = { plugin = "clickhouse"; url = "http://clickhouse:8123"; database = "shop"; };',
}
IN_THE_LAB = {
    "kafka:9092": "@brokers@",
    "http://clickhouse:8123": "@url@",
    "http://clickhouse-2:8123": "@url@",
    '"orders"': '"@name@"',
    '"shop"': '"@database@"',
    "/etc/millrace": "@directory@",
}


def examples(page: str, language: str = "") -> list[str]:
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", (DOCS / page).read_text(), re.M | re.S)
    found = [text for kind, text in blocks if kind == language]
    assert found
    return found


def write(rig: Rig, text: str) -> str:
    for shown, real in IN_THE_LAB.items():
        text = text.replace(shown, real)
    return rig.write("millrace.conf", text)


def write_pipeline(rig: Rig, example: str) -> str:
    rest = " ".join(text for key, text in REQUIRED.items() if f"{key} = {{" not in example)
    settings = f'name = "orders"; value = "json"; {EXACTLY_ONCE} {rest}\n{example}'
    return write(rig, f"pipelines = ({{ {settings} }});")


def prepare(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic(partitions=2)
    rig.produce_ids(IDS)


def test_the_security_examples_pass_check(rig: Rig):
    for name in ("ca.pem", "client.p12"):
        rig.write(name, "")
    secrets = dict.fromkeys(["KAFKA_PASSWORD", "KEY_PASSWORD", "CLICKHOUSE_PASSWORD"], "secret")
    for example in examples("security.md"):
        rig.millrace("check", write_pipeline(rig, example), env=secrets)


@pytest.mark.parametrize("example", examples("tuning.md"), ids=lambda text: text.split()[0])
def test_the_tuning_examples_run(rig: Rig, example: str):
    prepare(rig)
    log = rig.millrace("run", "--until-end", write_pipeline(rig, example)).stderr
    assert not re.search("blocked|synchronously", log)
    rig.expect_ids(IDS)


def manifest() -> dict[str, Any]:
    (text,) = examples("scaling.md", "yaml")
    return yaml.safe_load(text)


def test_the_manifest_is_valid():
    kubernetes_validate.validate(manifest(), "1.34", strict=True)


def test_a_static_member_restarts_without_disturbing_the_other(rig: Rig):
    (container,) = manifest()["spec"]["template"]["spec"]["containers"]
    probes = [container[kind]["httpGet"]["path"] for kind in ("livenessProbe", "readinessProbe")]
    (config,) = examples("scaling.md")
    file = write(rig, config.replace('"session.', '"heartbeat.interval.ms=300", "session.'))

    def start(instance: str) -> Child:
        address = f"127.0.0.1:{free_port()}"
        secrets = {"REST_PASSWORD": "secret", "CLICKHOUSE_PASSWORD": rig.clickhouse.password}
        child = rig.start("run", file, env={"INSTANCE": instance, "LISTEN": address, **secrets})
        rig.wait_until("it listens", lambda: "listening on" in child.stderr)
        rig.wait_until(
            "the probes pass",
            lambda: all(request("GET", f"http://{address}{path}")[0] == 200 for path in probes),
        )
        return child

    def holdings(child: Child) -> list[str]:
        return re.findall(r"holds (\d) partition", child.stderr)

    prepare(rig)
    steady, restarted = start("a"), start("b")
    rig.wait_until("they share", lambda: holdings(steady)[-1:] == holdings(restarted)[-1:] == ["1"])
    before = holdings(steady)
    rig.produce_ids(range(100, 200))
    rig.stop(restarted)
    rig.produce_ids(range(200, 300))
    restarted = start("b")
    rig.wait_until("all is committed", lambda: rig.committed() == 300)
    assert (holdings(steady), holdings(restarted)) == (before, ["1"])

    spare = start("c")
    assert holdings(spare) == ["0"]
    for child in (spare, restarted, steady):
        rig.stop(child)
    rig.expect_ids(range(300))
