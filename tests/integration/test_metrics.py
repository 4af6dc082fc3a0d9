# SPDX-License-Identifier: Apache-2.0
"""The values of the metrics, and the manual, alert rules and dashboard that rest on them."""

import json
import math
import re
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from lab import DEAD_LETTERS, WINDOW, Child, Fault, Record, Rig, free_port
from lab.prometheus import Prometheus, Scrape
from lab.rig import QUICK_REBALANCES

TOP = Path(__file__).parents[2]
MANUAL = (TOP / "docs/metrics.md").read_text()
LISTEN = 'listen = "127.0.0.1:0";'
PROMPT = 'buffer = { time = "50ms"; };'
PROPERTIES = (*QUICK_REBALANCES, "statistics.interval.ms=200")
JSON_SCHEMA = 'plugin = "json-schema"; registry = "@registry@";'


def start(rig: Rig, file: str) -> tuple[Child, str]:
    child = rig.start("run", file)
    rig.wait_until("it listens", lambda: "listening on" in child.stderr)
    return child, re.findall(r"listening on (\S+)", child.stderr)[0]


def scrape_when(rig: Rig, url: str, what: str, holds: Callable[[Scrape], object]) -> Scrape:
    rig.wait_until(what, lambda: holds(Scrape(url)))
    return Scrape(url)


def promtool(*arguments: str | Path, stdin: str = "") -> None:
    done = subprocess.run(
        ["promtool", *arguments], input=stdin, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def by_partition(page: Scrape, name: str) -> dict[int, float]:
    return {int(one.labels["partition"]): one.value for one in page.select(f"partition_{name}")}


@pytest.mark.threads
def test_counts_and_times_are_those_of_what_happened(rig: Rig) -> None:
    rig.create_table("id Int64, note String", WINDOW)
    rig.create_topic(partitions=2)
    began = time.time()
    good = [json.dumps({"id": n, "note": "x" * 1000}).encode() for n in range(300)]
    sent = [
        *(Record(one, b"k", timestamp=int(began - 100) * 1000) for one in good),
        *(Record(one, partition=1) for one in (b"{", b"[1", None)),
    ]
    rig.kafka.produce(rig.topic, sent, {"compression.type": "zstd", "linger.ms": 500})
    rig.proxy.inject(Fault("refuse", rig.table, times=2))
    one_batch = 'buffer = { rows = 303; time = "60s"; };'
    child, url = start(
        rig,
        rig.config(DEAD_LETTERS, one_batch, top=LISTEN, url=rig.proxy.url, properties=PROPERTIES),
    )
    page = scrape_when(
        rig,
        url,
        "all is stored and reported",
        lambda page: (
            by_partition(page, "lead") == {0: 300, 1: 3} and page.total("kafka_compression_ratio")
        ),
    )
    elapsed = time.time() - began
    size = sum(map(len, good)) + 300

    counts = {
        "messages_read_total": 303,
        "read_bytes_total": size + 3,
        "records_stored_total": 300,
        "records_retried_total": 600,
        "tombstones_total": 1,
        "messages_skipped_total": 0,
        "dead_letters_total": 2,
        "dead_letter_requests_total": 2,
        "dead_letter_failures_total": 0,
        "delivery_failures_total": 2,
        "delivery_duration_seconds_count": 3,
        "batch_records_sum": 300,
        "batch_records_count": 1,
        "end_to_end_latency_seconds_count": 1,
        "clickhouse_insert_duration_seconds_count": 3,
        "clickhouse_failed_rows_total": 600,
        "clickhouse_rows_total": 300,
        "exactly_once": 1,
        "partition_lag": 0,
    }
    assert {name: page.total(name) for name in counts} == counts
    assert [page.total("batch_records_bucket", le=bound) for bound in ("256", "1024")] == [0, 1]
    assert [page.total("errors_total", kind=kind) for kind in ("sink", "record")] == [2, 2]
    assert page.total("workers", state="running") == page.total("workers") == 1
    assert by_partition(page, "messages_read_total") == {0: 300, 1: 3}
    assert by_partition(page, "read_bytes_total") == {0: size, 1: 3}

    sent_rows = 3 * 300 * (8 + 2 + 1000)
    ranges = {
        "last_error_timestamp_seconds": (began - 1, began + elapsed),
        "end_to_end_latency_seconds_sum": (100, 101 + elapsed),
        "conversion_seconds_total": (1e-5, elapsed),
        "commit_duration_seconds_sum": (1e-5, elapsed),
        "delivery_duration_seconds_sum": (1e-5, elapsed),
        "clickhouse_insert_duration_seconds_sum": (
            1e-5,
            page.total("delivery_duration_seconds_sum"),
        ),
        "batch_size_bytes_sum": (sent_rows / 3 * 0.99, sent_rows / 2),
        "clickhouse_uncompressed_bytes_total": (sent_rows, sent_rows + 2000),
        "clickhouse_sent_bytes_total": (100, sent_rows / 10),
        "kafka_compression_ratio": (3, size),
        "kafka_received_bytes_total": (500, size),
        "kafka_responses_total": (5, page.total("kafka_requests_total")),
        "kafka_connections_opened_total": (2, 10),
        "process_resident_memory_bytes": (1 << 20, 1 << 32),
        "process_cpu_seconds_total": (1e-3, elapsed * 64),
    }
    for name, (least, most) in ranges.items():
        assert least <= page.total(name) <= most, name
    assert {one.labels["broker"] for one in page.select("kafka_requests_total")} <= set(
        rig.kafka.brokers.split(",")
    )
    rig.stop(child)


def test_each_partition_has_its_own_compression_ratio(rig: Rig) -> None:
    """One small batch each, which the protocol's own bytes would outweigh."""
    codecs = ["gzip", "lz4", "zstd"]
    rig.create_table(clauses=WINDOW)
    rig.create_topic(partitions=len(codecs))
    lengths = [20_000, 300_000, 2_000]
    for partition, (codec, length) in enumerate(zip(codecs, lengths, strict=True)):
        noise = Random(partition).randbytes(500).hex()
        value = json.dumps({"id": partition, "noise": noise}).encode() + b" " * length
        rig.kafka.produce(
            rig.topic, [Record(value, partition=partition)], {"compression.type": codec}
        )
    name = "kafka_partition_compression_ratio"
    child, url = start(rig, rig.config(PROMPT, top=LISTEN, properties=PROPERTIES))
    page = scrape_when(rig, url, "three are known", lambda page: len(page.select(name)) == 3)
    rig.stop(child)

    # The noise is 500 bytes in 1,000 digits. LZ4 keeps the digits, and needs a byte for 255 blanks.
    packed = {
        int(one.labels["partition"]): (lengths[int(one.labels["partition"])] + 1090) / one.value
        for one in page.select(name)
    }
    assert 600 < packed[0] < 800
    assert 2200 < packed[1] < 2500
    assert 600 < packed[2] < 800


def test_lag_and_lead_move_while_a_letter_cannot_be_written(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.kafka.create_topic(rig.dead_letter_topic, config={"max.message.bytes": "100"})
    rig.produce_ids(range(20))
    tiny = ("queued.min.messages=1", "max.partition.fetch.bytes=1")
    file = rig.config(
        DEAD_LETTERS, 'buffer = { rows = 5; time = "50ms"; };', top=LISTEN, properties=tiny
    )
    _, url = start(rig, file)
    scrape_when(rig, url, "it has caught up", lambda page: page.total("partition_lead") == 20)
    rig.produce(["{", *(f'{{"id":{n}}}' for n in range(29))])
    page = scrape_when(rig, url, "it is blocked", lambda page: page.total("workers_blocked"))
    assert page.total("dead_letter_failures_total") >= 1
    assert page.total("dead_letters_total") == 0

    rig.produce_ids(range(10))
    rig.produce_ids(range(10))
    rig.kafka.delete_records(rig.topic, 0, before=15)
    scrape_when(
        rig,
        url,
        "both ends have moved",
        lambda page: (page.total("partition_lag"), page.total("partition_lead")) == (50, 5),
    )


def test_series_go_with_their_partition_and_their_pipeline(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic(partitions=2)
    file = rig.config(top=LISTEN)
    child, url = start(rig, file)
    scrape_when(rig, url, "it has both", lambda page: len(by_partition(page, "lag")) == 2)
    rig.start("run", file)
    page = scrape_when(rig, url, "it has one", lambda page: len(by_partition(page, "lag")) == 1)
    assert len({one.labels["partition"] for one in page.samples if "partition" in one.labels}) == 1

    rig.write("millrace.conf", Path(file).read_text().replace('name = "', 'name = "new-'))
    child.signal(signal.SIGHUP)
    scrape_when(
        rig,
        url,
        "only the new pipeline is left",
        lambda page: (
            {one.labels.get("pipeline") for one in page.samples} == {None, f"new-{rig.name}"}
        ),
    )
    rig.stop(child)


def check_manual(page: Scrape) -> None:
    rows = re.findall(r"^\| `(\w+)` \| (counter|gauge|histogram) \|([^|]*)\|", MANUAL, re.MULTILINE)
    documented = {name: (kind, set(re.findall(r"\w+", labels))) for name, kind, labels in rows}
    served = {}
    for name, kind in page.types.items():
        samples = page.select(f"{name}_count" if kind == "histogram" else name)
        served[name] = (kind, {key for one in samples for key in one.labels} - {"pipeline"})
    assert served == documented
    assert set(re.findall(r"`(millrace_\w+)`", MANUAL)) <= served.keys()


def check_rules(prometheus: Prometheus) -> None:
    rules = prometheus.ask("rules")["groups"][0]["rules"]
    assert {rule["name"] for rule in rules} == set(re.findall(r"`(Millrace\w+)`", MANUAL))
    for rule in rules:
        assert rule["health"] == "ok", rule
        for selector in re.findall(r"\b(?:millrace|process)_\w+(?:\{[^}]*\})?", rule["query"]):
            assert prometheus.query(selector), f"{rule['name']}: {selector}"


def fill_variables(query: str, rig: Rig) -> str:
    known = {"instance": ".*", "pipeline": rig.name, "__rate_interval": "10m"}
    return re.sub(r"\$(\w+)", lambda found: known[found[1]], query)


def check_dashboard(prometheus: Prometheus, rig: Rig, dashboard: dict) -> None:
    targets = [target for panel in dashboard["panels"] for target in panel.get("targets", [])]
    assert len(targets) > 30
    for target in targets:
        found = prometheus.ask("query", query=fill_variables(target["expr"], rig))["result"]
        assert found, target
        for series in found:
            assert math.isfinite(float(series["value"][1])), target
            assert set(re.findall(r"\{\{(\w+)", target["legendFormat"])) <= series["metric"].keys()
    for variable in dashboard["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert prometheus.ask(f"label/{label}/values", **{"match[]": fill_variables(selector, rig)})


def test_the_manual_the_rules_and_the_dashboard_fit_a_live_process(rig: Rig) -> None:
    installed = Path(rig.program).parents[1] / "share/millrace/monitoring"
    rig.create_table("id Int64, unfilled Int8", WINDOW)
    rig.create_topic()
    schema = rig.registry.register("ids", '{"type":"object"}', "JSON")
    urls = [f"http://127.0.0.1:{free_port()}", rig.clickhouse.url]
    child, url = start(
        rig,
        rig.config(
            DEAD_LETTERS, PROMPT, top=LISTEN, value=JSON_SCHEMA, url=urls, properties=PROPERTIES
        ),
    )
    target = url.removeprefix("http://")
    prometheus = rig.enter_context(
        closing(Prometheus(rig.directory / "prometheus", target, installed / "alerts.yml"))
    )

    # A rate needs a series to be seen twice.
    for rounds in (1, 2):
        sent = [Record(schema.prefix + b'{"id":1,"spare":2}' + b" " * 500), Record(b"bad" * 200)]
        rig.kafka.produce(rig.topic, sent, {"compression.type": "lz4"})
        seen = f"millrace_partition_lead == {2 * rounds} and on () millrace_kafka_compression_ratio"
        rig.wait_until("Prometheus has seen it", lambda seen=seen: prometheus.query(seen))

    page = Scrape(url)
    promtool("check", "metrics", stdin=page.text)
    assert page.total("registry_requests_total") == len(rig.registry.requests)
    assert page.total("registry_requests_total", outcome="succeeded") >= 1
    assert page.total("registry_request_duration_seconds_count") == len(rig.registry.requests)
    check_manual(page)
    refusing = 'ALERTS{alertname="MillraceRefusingRecords"}'
    rig.wait_until("the bad records raise an alert", lambda: prometheus.query(refusing))
    check_rules(prometheus)
    check_dashboard(prometheus, rig, json.loads((installed / "dashboard.json").read_text()))
    rig.stop(child)


def test_each_alert_has_a_case_and_passes_it() -> None:
    rules, cases = TOP / "monitoring/alerts.yml", TOP / "tests/integration/alerts.yml"
    promtool("check", "rules", rules)
    promtool("test", "rules", cases)
    tested = set(re.findall(r"- alertname: (\w+)", cases.read_text()))
    assert tested == set(re.findall(r"- alert: (\w+)", rules.read_text()))
