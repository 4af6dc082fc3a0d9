# SPDX-License-Identifier: Apache-2.0
"""Outages of either server: nothing lost, no restart, no eviction, and a prompt stop."""

import re
import time
from pathlib import Path

import pytest

from lab import EXACTLY_ONCE, WINDOW, Fault, Rig, free_port

pytestmark = pytest.mark.threads

QUICK = 'buffer = { time = "100ms"; };'
IMPATIENT = ["session.timeout.ms=4000", "max.poll.interval.ms=4000", "heartbeat.interval.ms=200"]


def prepare(rig: Rig):
    rig.create_table("id Int64, pad String", WINDOW)
    rig.create_topic(3)
    rig.produce_ids(range(10))


def resident_mib(child) -> float:
    status = Path(f"/proc/{child.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024


def test_clickhouse_down_for_longer_than_any_group_timeout(rig: Rig):
    prepare(rig)
    small = 'buffer = { size = "1MiB"; time = "100ms"; };'
    file = rig.config(EXACTLY_ONCE, small, url=rig.proxy.url, properties=IMPATIENT)
    daemon = rig.start("run", file)
    rig.wait_until("the first ids are committed", lambda: rig.committed() == 10)
    rig.proxy.down = True

    def pile_up(first):
        rig.produce(f'{{"id":{n},"pad":"{"x" * 20_000}"}}' for n in range(first, first + 2000))
        time.sleep(2.5)
        return resident_mib(daemon)

    after_40_mb, after_80_mb = pile_up(10), pile_up(2010)
    assert after_80_mb - after_40_mb < 10
    rig.proxy.heal()
    rig.wait_until("everything is committed", lambda: rig.committed() == 4010)
    rig.stop(daemon)
    rig.expect_ids(range(4010))
    assert daemon.stderr.count("worker 0 holds") == 1


def test_stop_while_clickhouse_is_down_leaves_the_batch_for_the_next_run(rig: Rig):
    prepare(rig)
    fault = rig.proxy.inject(Fault("lose-reply", rig.table, times=1000))
    file = rig.config(EXACTLY_ONCE, QUICK, url=rig.proxy.url)
    daemon = rig.start("run", file)
    rig.wait_until("the batch is sent", fault.struck.is_set)
    rig.stop(daemon)
    assert "the next run begins with them" in daemon.stderr
    rig.proxy.heal()
    rig.millrace("run", "--until-end", file)
    rig.expect_ids(range(10))


def test_broker_killed_with_a_batch_in_flight(rig: Rig):
    broker = rig.use_own_broker()
    prepare(rig)
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    daemon = rig.start("run", rig.config(EXACTLY_ONCE, QUICK, url=rig.proxy.url))
    rig.wait_until("the batch has landed", fault.struck.is_set)
    broker.kill()
    rig.proxy.heal()
    rig.wait_until("the outage is noticed", lambda: "retrying" in daemon.stderr)
    time.sleep(7)  # past the session timeout
    broker.start()
    rig.produce_ids(range(10, 20))
    rig.wait_until("everything is stored", lambda: rig.count() >= 20)
    broker.kill()
    rig.stop(daemon)
    rig.expect_ids(range(20))


def test_damaged_record_batch_is_never_passed_over(rig: Rig):
    rig.use_own_broker()
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    for number in (1111, 2222, 3333):
        rig.produce_ids([number])
    [segment] = rig.directory.glob(f"kafka/**/{rig.topic}-0/*.log")
    place = segment.read_bytes().index(b"2222")

    def overwrite(digit):
        with segment.open("r+b") as log:
            log.seek(place)
            log.write(digit)

    overwrite(b"7")
    daemon = rig.start("run", rig.config(QUICK))
    rig.wait_until("it blocks", lambda: "copy is damaged" in daemon.stderr and rig.committed())
    time.sleep(1)
    rig.expect_ids([1111])
    overwrite(b"2")
    rig.wait_until("everything is committed", lambda: rig.committed() == 3)
    rig.stop(daemon)
    rig.expect_ids([1111, 2222, 3333])


@pytest.mark.parametrize("arguments", [["run"], ["run", "--until-end"]])
def test_brokers_that_were_never_there_are_named(rig: Rig, arguments):
    rig.placeholders["brokers"] = f"127.0.0.1:{free_port()}"
    daemon = rig.start(*arguments, rig.config())
    rig.wait_until("the address is named", lambda: rig.placeholders["brokers"] in daemon.stderr)
    daemon.signal(15)
    assert daemon.wait(15) is not None
