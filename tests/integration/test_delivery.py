# SPDX-License-Identifier: Apache-2.0
"""Exactly-once through crashes and rebalances, and the replays that must be refused."""

import signal
import time

import pytest

from lab import EXACTLY_ONCE, WINDOW, Fault, Record, Rig

pytestmark = pytest.mark.threads

IDS = range(300)
QUICK = 'buffer = { time = "100ms"; };'
BRISK = ["session.timeout.ms=2000", "heartbeat.interval.ms=200"]


def prepare(rig: Rig, *pipeline, columns="id Int64", sink=""):
    rig.create_table(columns, WINDOW)
    rig.create_topic(3)
    rig.produce_ids(IDS)
    return rig.config(EXACTLY_ONCE, *pipeline, url=rig.proxy.url, properties=BRISK, sink=sink)


def crash_in_mid_batch(rig: Rig, file, landed=True):
    """Kills a process whose one batch, of all the ids, is marked and unanswered."""
    kind = "hold-reply" if landed else "refuse"
    fault = rig.proxy.inject(Fault(kind, rig.table, times=1000))
    daemon = rig.start("run", file)
    rig.wait_until("the batch is sent", fault.struck.is_set)
    daemon.kill()
    rig.proxy.heal()
    deadline = time.monotonic() + 60
    while rig.kafka.members(rig.group):
        assert time.monotonic() < deadline, "the killed member never expired"
        time.sleep(0.1)
    assert rig.committed() == 0
    marks = rig.kafka.marks(rig.group, rig.topic)
    assert len({mark.split()[1] for mark in marks}) == 1
    return marks


ONE_BATCH = 'buffer = { rows = 300; time = "60s"; };'


@pytest.mark.parametrize("landed", [True, False])
def test_successor_with_more_records_and_a_smaller_buffer(rig: Rig, landed):
    crash_in_mid_batch(rig, prepare(rig, ONE_BATCH), landed)
    rig.produce_ids(range(300, 400))
    run = rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, "buffer = { rows = 40; };"))
    rig.expect_ids(range(400))
    assert "replaying" in run.stderr
    assert "twice" not in run.stderr
    assert rig.kafka.marks(rig.group, rig.topic) == ["", "", ""]


@pytest.mark.parametrize("landed", [True, False])
def test_batch_split_among_several_successors(rig: Rig, landed):
    crash_in_mid_batch(rig, prepare(rig, ONE_BATCH), landed)
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, "workers = 3;", properties=BRISK))
    rig.expect_ids(IDS)


def test_at_least_once_honours_marks_and_writes_none(rig: Rig):
    crash_in_mid_batch(rig, prepare(rig, ONE_BATCH))
    file = rig.config('delivery = "at-least-once";', QUICK, url=rig.proxy.url)
    daemon = rig.start("run", file)
    rig.wait_until("the replay is finished", lambda: rig.committed() == 300)
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    rig.produce_ids([300])
    rig.wait_until("the next batch is sent", fault.struck.is_set)
    assert rig.kafka.marks(rig.group, rig.topic) == ["", "", ""]
    assert rig.committed() == 300
    rig.proxy.heal()
    rig.wait_until("it is committed", lambda: rig.committed() == 301)
    rig.stop(daemon)
    rig.expect_ids(range(301))


def test_partition_moved_by_an_operator_leaves_its_batch(rig: Rig):
    file = prepare(rig, ONE_BATCH)
    crash_in_mid_batch(rig, file, landed=False)
    rig.kafka.commit(rig.group, rig.topic, [100])
    rig.millrace("run", "--until-end", file)
    rig.expect_ids(n for n in IDS if n % 3)


def test_replay_past_retention_reports_the_loss(rig: Rig):
    file = prepare(rig, ONE_BATCH)
    crash_in_mid_batch(rig, file, landed=False)
    rig.kafka.delete_records(rig.topic, 0, 40)
    rig.kafka.delete_records(rig.topic, 1, 100)
    log = rig.millrace("run", "--until-end", file).stderr
    assert "40 records were lost" in log
    assert "100 records were lost" in log
    rig.expect_ids(n for n in IDS if n % 3 == 2 or (n % 3 == 0 and n >= 120))


@pytest.mark.parametrize(
    ("mark", "said"),
    [
        (f"millrace/1 {'a' * 32} 100 1234 1 0", "is not the message"),
        (f"millrace/1 {'a' * 32} 101 1234 1 0", "truncated"),
        (f"millrace/1 {'a' * 32} 100 1234 1 2", "routed to its tables by other settings"),
        ("millrace/2 from the future", "cannot read"),
    ],
)
def test_replay_that_could_lose_records_blocks(rig: Rig, mark, said):
    file = prepare(rig)
    rig.kafka.commit(rig.group, rig.topic, [0], mark)
    daemon = rig.start("run", file)
    rig.wait_until("it blocks", lambda: said in daemon.stderr)
    rig.stop(daemon)
    assert "millrace offsets" in daemon.stderr
    assert rig.count() == 0
    rig.millrace("offsets", file, "reset", "--to", "current", "--execute")
    rig.millrace("run", "--until-end", file)
    rig.expect_ids(IDS)


def test_worker_blocked_on_a_mark_does_not_hold_up_its_group(rig: Rig):
    file = prepare(rig, QUICK)
    rig.kafka.commit(rig.group, rig.topic, [0], "millrace/2 from the future")
    first = rig.start("run", file)
    rig.wait_until("it blocks", lambda: "cannot read" in first.stderr)
    second = rig.start("run", file)
    rig.wait_until("the other's partitions are stored", lambda: rig.count() >= 100)
    rig.stop(first)
    rig.stop(second)
    assert rig.sql("SELECT countIf(id % 3 = 0) FROM @table@") == "0"


def test_scaling_out_and_in_under_load(rig: Rig):
    file = prepare(rig, QUICK, "workers = 2;")
    daemons = [rig.start("run", file)]
    produced = len(IDS)
    for turn in range(6):
        if turn % 3 == 2:
            rig.stop(daemons.pop(0))
        else:
            daemons.append(rig.start("run", file))
        for _ in range(5):
            rig.produce_ids(range(produced, produced + 200))
            produced += 200
            time.sleep(0.1)
    rig.wait_until("everything is committed", lambda: rig.committed() == produced)
    for daemon in daemons:
        rig.stop(daemon)
    rig.expect_ids(range(produced))


def test_writer_stalled_past_its_session_wakes_harmlessly(rig: Rig):
    file = prepare(rig, QUICK)
    fault = rig.proxy.inject(Fault("refuse", rig.table, times=1000))
    stalled = rig.start("run", file)
    rig.wait_until("the batch is sent", fault.struck.is_set)
    stalled.signal(signal.SIGSTOP)
    rig.proxy.heal()
    rig.produce_ids(range(300, 400))
    rig.millrace("run", "--until-end", file)
    stalled.signal(signal.SIGCONT)
    rig.produce_ids(range(400, 500))
    rig.wait_until("everything is committed", lambda: rig.committed() == 500)
    rig.stop(stalled)
    rig.expect_ids(range(500))


def test_static_members_restart_without_waiting_for_their_session(rig: Rig):
    prepare(rig)
    static = ["group.instance.id=@name@", "session.timeout.ms=120000", "heartbeat.interval.ms=200"]
    file = rig.config(EXACTLY_ONCE, QUICK, "workers = 2;", properties=static, url=rig.proxy.url)
    first = rig.start("run", file)
    rig.wait_until("both workers have joined", lambda: "worker 1 holds" in first.stderr)
    rig.wait_until("the first ids are committed", lambda: rig.committed() == 300)
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    rig.produce_ids(range(300, 400))
    rig.wait_until("a batch has landed", fault.struck.is_set)
    first.kill()
    rig.proxy.heal()
    second = rig.start("run", file)
    rig.wait_until("everything is committed", lambda: rig.committed() == 400, 60)
    twin = rig.start("run", file)
    assert rig.finish(second) == 1
    assert "group.instance.id" in second.stderr
    rig.stop(twin)
    rig.expect_ids(range(400))


def test_many_topics_into_one_table(rig: Rig):
    rig.create_table(clauses=WINDOW)
    for n in range(5):
        rig.kafka.create_topic(f"{rig.name}-{n}")
        rig.kafka.produce(f"{rig.name}-{n}", [Record(b'{"id":%d}' % n)])
    rig.proxy.inject(Fault("lose-reply", rig.table, times=3))
    file = rig.config(
        EXACTLY_ONCE,
        topics='topics_regex = "@name@-.";',
        url=rig.proxy.url,
        sink='table = "@table@";',
    )
    rig.millrace("run", "--until-end", file)
    rig.expect_ids(range(5))


@pytest.mark.parametrize("tolerance", ["none", "all"])
def test_column_widened_before_the_record_that_needs_it(rig: Rig, tolerance):
    errors = f'errors = {{ tolerance = "{tolerance}"; }};'
    daemon = rig.start("run", prepare(rig, QUICK, errors, columns="id Int16"))
    rig.wait_until("the first ids are committed", lambda: rig.committed() == 300)
    rig.sql("ALTER TABLE @table@ MODIFY COLUMN id Int64")
    rig.produce_ids([100_000])
    rig.wait_until("it is committed", lambda: rig.committed() == 301)
    rig.stop(daemon)
    rig.expect_ids([*IDS, 100_000])


def test_table_that_loses_its_window_blocks_until_it_is_back(rig: Rig):
    daemon = rig.start("run", prepare(rig, QUICK))
    rig.wait_until("the first ids are committed", lambda: rig.committed() == 300)
    rig.sql("ALTER TABLE @table@ MODIFY SETTING non_replicated_deduplication_window = 0")
    rig.produce_ids([300])
    rig.wait_until("it blocks", lambda: "blocked" in daemon.stderr)
    assert rig.count() == 300
    rig.sql("ALTER TABLE @table@ MODIFY SETTING non_replicated_deduplication_window = 10000")
    rig.wait_until("it is committed", lambda: rig.committed() == 301)
    rig.stop(daemon)
    rig.expect_ids(range(301))
