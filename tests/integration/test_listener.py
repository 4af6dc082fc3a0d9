# SPDX-License-Identifier: Apache-2.0
"""/healthz, /readyz and /metrics."""

import re
import signal
import socket

import pytest
from local import configure, lines, output, pipeline

from lab import WINDOW, Child, Rig, free_port, request

LISTEN = 'listen = "127.0.0.1:0";'
SAMPLE = re.compile(r'[a-z_]+(\{(\w+="(\\.|[^"\\])*",?)+\})? -?\d+(\.\d+)?')


def start(rig: Rig, file: str) -> tuple[Child, str]:
    child = rig.start("run", file)
    rig.wait_until("it listens", lambda: "listening on" in child.stderr)
    return child, re.findall(r"listening on (\S+)", child.stderr)[0]


@pytest.mark.threads
def test_readiness_follows_the_pipeline_and_metrics_count(rig: Rig) -> None:
    rig.create_topic()
    rig.produce_ids(range(4321))
    child, url = start(rig, rig.config(top=LISTEN))
    rig.wait_until("it is blocked", lambda: "blocked" in request("GET", f"{url}/readyz")[1])
    status, reason = request("GET", f"{url}/readyz")
    assert status == 503
    assert reason.count(rig.name) >= 2  # the pipeline, and its missing table
    assert request("GET", f"{url}/healthz")[0] == 200

    rig.create_table(clauses=WINDOW)
    rig.wait_until("it has stored", lambda: " 4321\n" in request("GET", f"{url}/metrics")[1])
    rig.wait_until("it is ready", lambda: request("GET", f"{url}/readyz")[0] == 200)
    page = request("GET", f"{url}/metrics")[1].splitlines()
    assert [line for line in page if line[0] != "#" and not SAMPLE.fullmatch(line)] == []
    assert f'millrace_pipeline_state{{pipeline="{rig.name}",state="running"}} 1' in page
    assert f"millrace_memory_limit_bytes {512 << 20}" in page
    rig.stop(child)


def test_not_ready_before_it_has_partitions(rig: Rig) -> None:
    rig.placeholders["brokers"] = f"127.0.0.1:{free_port()}"
    child, url = start(rig, rig.config(top=LISTEN))
    rig.wait_until("the broker is missed", lambda: "warning" in child.stderr)
    assert request("GET", f"{url}/readyz")[0] == 503
    rig.stop(child)


def test_a_failure_keeps_a_listening_process_up(rig: Rig) -> None:
    file = configure(rig, pipeline(name='a"\\'), top=LISTEN)
    child, url = start(rig, file)
    rig.wait_until("it has failed", lambda: "failed" in request("GET", f"{url}/readyz")[1])
    assert child.wait(0.5) is None
    assert "cannot read in.jsonl" in request("GET", f"{url}/readyz")[1]
    assert r'{pipeline="a\"\\",state="failed"} 1' in request("GET", f"{url}/metrics")[1]
    assert request("HEAD", f"{url}/healthz?probe=1") == (200, "")
    assert request("POST", f"{url}/healthz")[0] == 405
    assert request("GET", f"{url}/nothing")[0] == 404
    child.signal(signal.SIGTERM)
    assert rig.finish(child) == 1
    rig.millrace("run", "--until-end", file, status=1)


def test_a_port_in_use_stops_it_before_it_reads(rig: Rig) -> None:
    rig.write("in.jsonl", lines([1]))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        file = configure(rig, top=f'listen = "127.0.0.1:{port}";')
        assert f"port {port}: Address already in use" in rig.millrace("run", file, status=1).stderr
    assert output(rig) == ""
    rig.millrace("run", file)
    assert output(rig) == lines([1])
