# SPDX-License-Identifier: Apache-2.0
"""The kafka source: topics, patterns, properties, and offsets that move under it."""

import random
import socket
import time

import pytest

from lab import DEAD_LETTERS, EXACTLY_ONCE, WINDOW, Record, Rig

QUICK = 'buffer = { time = "100ms"; };'
WATCHFUL = ["heartbeat.interval.ms=300", "topic.metadata.refresh.interval.ms=300"]


def ids(numbers):
    return [Record(b'{"id":%d}' % n) for n in numbers]


def prepare(rig: Rig, numbers, partitions=1):
    rig.create_table(clauses=WINDOW)
    rig.create_topic(partitions)
    rig.produce_ids(numbers)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("enable.auto.commit=true", "not stored yet"),
        ("topic.auto.commit.enable=true", "not stored yet"),
        ("group.id=other", "use `group`"),
        ("bootstrap.servers=elsewhere:1", "use `brokers`"),
        ("partition.assignment.strategy=cooperative-sticky", "range or roundrobin"),
        ("auto.offset.reset=error", "earliest or latest"),
        ("acks=0", "dead letter"),
        ("sesion.timeout.ms=6000", 'did you mean "session.timeout.ms"'),
        ("session.timeout.ms=soon", "session.timeout.ms is refused"),
    ],
)
def test_refuses_a_property(rig: Rig, written, said):
    refusal = rig.millrace("check", rig.config(properties=[written]), status=2).stderr
    assert "millrace.conf:8: " in refusal
    assert said in refusal


@pytest.mark.parametrize(
    ("topics", "said"),
    [
        ("", "exactly one of"),
        ('topics = "a"; topics_regex = "b";', "exactly one of"),
        ('topics = "a,b";', 'Write several as ["a", "b"]'),
        ('topics_regex = "a(";', "pattern is broken"),
        ('topics = "@dead_letter_topic@";', "dead-letter topic"),
    ],
)
def test_refuses_topics(rig: Rig, topics, said):
    errors = 'errors = { tolerance = "all"; dead_letter_topic = "@dead_letter_topic@"; };'
    assert said in rig.millrace("check", rig.config(errors, topics=topics), status=2).stderr


@pytest.mark.parametrize(
    "written",
    ["message.max.bytes=10000000", "reconnect.backoff.ms=3000", "max.in.flight=10", "retries=0"],
)
def test_defaults_make_way_for_a_property(rig: Rig, written):
    prepare(rig, range(3))
    rig.produce(["bad"])
    rig.millrace("run", "--until-end", rig.config(DEAD_LETTERS, properties=[written]))
    rig.expect_ids(range(3))
    assert len(rig.dead_letters()) == 1


def test_misplaced_password_is_refused_unseen(rig: Rig):
    file = rig.config(properties=["sasl.password: hunter2=="])
    said = rig.millrace("check", file, status=2).stderr
    rig.placeholders["brokers"] = f"me:hunter2@{rig.kafka.brokers}"
    said += rig.millrace("check", rig.config(), status=2).stderr
    assert "is not followed by" in said
    assert "cannot hold a login" in said
    assert "hunter2" not in said


def test_each_listed_topic_fills_its_own_table(rig: Rig):
    names = [f"{rig.name}_{n}" for n in range(3)]
    for n, name in enumerate(names):
        rig.sql(f"CREATE TABLE {name} (id Int64) ENGINE = MergeTree ORDER BY id {WINDOW}")
        rig.kafka.create_topic(name)
        rig.kafka.produce(name, ids(range(100 * n, 100 * n + 50)))
    listed = ", ".join(f'"{name}"' for name in names)
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, topics=f"topics = [{listed}];"))
    for n, rig.table in enumerate(names):
        rig.expect_ids(range(100 * n, 100 * n + 50))


def test_pattern_takes_whole_names_and_new_topics(rig: Rig):
    rig.create_table(clauses=WINDOW)
    for suffix, number in (("-1", 1), ("-1x", 666)):
        rig.kafka.create_topic(rig.name + suffix)
        rig.kafka.produce(rig.name + suffix, ids([number]))
    pattern = r'topics_regex = "@name@-\\d+";'
    file = rig.config(QUICK, topics=pattern, properties=WATCHFUL, sink='table = "@table@";')
    daemon = rig.start("run", file)
    rig.wait_until("the first topic is stored", rig.count)
    rig.kafka.create_topic(f"{rig.name}-22")
    rig.kafka.produce(f"{rig.name}-22", ids([22]))
    rig.wait_until("the new topic is stored", lambda: rig.count() >= 2)
    rig.stop(daemon)
    rig.expect_ids([1, 22])


def test_until_end_stops_promptly_while_the_brokers_are_down(rig: Rig):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        rig.placeholders["brokers"] = f"127.0.0.1:{unanswered.getsockname()[1]}"
        run = rig.start("run", "--until-end", rig.config("workers = 32;"))
        rig.wait_until("the brokers are missed", lambda: "retrying" in run.stderr)
        rig.stop(run)


def test_until_end_with_no_matching_topic_says_so(rig: Rig):
    file = rig.config(topics='topics_regex = "@name@-nothing";')
    assert "no topic matches" in rig.millrace("run", "--until-end", file).stderr


def test_topic_created_late(rig: Rig):
    rig.create_table(clauses=WINDOW)
    daemon = rig.start("run", rig.config(QUICK, properties=WATCHFUL))
    rig.wait_until("the topic is missed", lambda: "create the topic" in daemon.stderr)
    rig.create_topic(2)
    rig.produce_ids(range(10))
    rig.wait_until("the rows are stored", lambda: rig.count() >= 10)
    rig.stop(daemon)
    rig.expect_ids(range(10))


def test_missing_topic_stays_a_fault_while_the_others_are_read(rig: Rig):
    prepare(rig, range(10))
    topics = 'topics = ["@topic@", "@topic@-late"];'
    file = rig.config(QUICK, topics=topics, properties=WATCHFUL, sink='table = "@table@";')
    daemon = rig.start("run", file)
    rig.wait_until("the other topic is stored", lambda: rig.count() >= 10)
    time.sleep(4)
    assert f"{rig.topic}-late" in daemon.stderr
    assert "reading works again" not in daemon.stderr
    rig.kafka.create_topic(f"{rig.topic}-late")
    rig.kafka.produce(f"{rig.topic}-late", ids([10]))
    rig.wait_until("it is mended", lambda: "reading works again" in daemon.stderr)
    rig.wait_until("the late topic is stored", lambda: rig.count() >= 11)
    rig.stop(daemon)
    rig.expect_ids(range(11))


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_reads_a_backlog_longer_than_its_queue(rig: Rig, codec):
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.kafka.produce(rig.topic, ids(range(30_000)), {"compression.type": codec})
    rig.millrace("run", "--until-end", rig.config(top='memory = "64MiB";'))
    rig.expect_ids(range(30_000))


def test_latest_is_settled_once(rig: Rig):
    prepare(rig, range(5))
    file = rig.config(properties=["auto.offset.reset=latest"])
    rig.millrace("run", "--until-end", file)
    assert rig.committed() == 5
    rig.produce_ids(range(5, 8))
    rig.millrace("run", "--until-end", file)
    rig.expect_ids(range(5, 8))


def test_until_end_leaves_later_records_for_the_next_run(rig: Rig):
    prepare(rig, range(10))
    rig.proxy.down = True
    file = rig.config(url=rig.proxy.url)
    first = rig.start("run", "--until-end", file)
    rig.wait_until("the ends are noted", lambda: rig.proxy.requests)
    rig.produce_ids(range(10, 20))
    rig.proxy.heal()
    assert rig.finish(first) == 0
    rig.expect_ids(range(10))
    rig.millrace("run", "--until-end", file)
    rig.expect_ids(range(20))


def test_transactions_that_abort_store_nothing(rig: Rig):
    prepare(rig, [])
    producer = rig.kafka.producer({"transactional.id": rig.name})
    producer.init_transactions()
    for first in range(0, 40, 10):
        producer.begin_transaction()
        for record in ids(range(first, first + 10)):
            producer.produce(rig.topic, record.value)
        producer.flush()
        (producer.abort_transaction if first % 20 else producer.commit_transaction)()
    daemon = rig.start("run", rig.config(EXACTLY_ONCE, QUICK))
    rig.wait_until("the last marker is passed", lambda: rig.committed() == 44)
    rig.stop(daemon)
    rig.expect_ids([*range(10), *range(20, 30)])
    assert "lost" not in daemon.stderr


@pytest.mark.parametrize("reset", ["earliest", "latest"])
@pytest.mark.parametrize("earliest", [70, 100])
def test_retention_is_reported_and_reading_resumes_at_the_earliest(rig: Rig, reset, earliest):
    prepare(rig, range(100))
    rig.kafka.commit(rig.group, rig.topic, [13])
    rig.kafka.delete_records(rig.topic, 0, earliest)
    run = rig.millrace("run", "--until-end", rig.config(properties=[f"auto.offset.reset={reset}"]))
    assert f"{earliest - 13} records were lost" in run.stderr
    rig.expect_ids(range(earliest, 100))
    assert rig.committed() == 100


def test_offset_beyond_the_end_starts_again(rig: Rig):
    prepare(rig, range(10))
    rig.kafka.commit(rig.group, rig.topic, [1000])
    assert "made anew" in rig.millrace("run", "--until-end", rig.config()).stderr
    rig.expect_ids(range(10))
    assert rig.committed() == 10


def test_rewind_stores_the_records_again(rig: Rig):
    prepare(rig, range(10))
    file = rig.config(EXACTLY_ONCE)
    rig.millrace("run", "--until-end", file)
    rig.kafka.commit(rig.group, rig.topic, [0], metadata="another program's note")
    rig.millrace("run", "--until-end", file)
    assert rig.rows("SELECT count(), uniqExact(id) FROM @table@") == [["20", "10"]]


@pytest.mark.parametrize("count", [5, 50])
def test_topic_deleted_and_made_anew_while_running(rig: Rig, count):
    prepare(rig, range(20))
    daemon = rig.start("run", rig.config(EXACTLY_ONCE, QUICK, properties=WATCHFUL[:1]))
    rig.wait_until("the old topic is committed", lambda: rig.committed() == 20)
    rig.kafka.delete_topic(rig.topic)
    rig.wait_until("the topic is gone", lambda: rig.topic not in rig.kafka.topics())
    time.sleep(0.2)
    rig.create_topic()
    rig.produce_ids(range(100, 100 + count))
    rig.wait_until("the new topic is stored", lambda: rig.count() >= 20 + count)
    rig.stop(daemon)
    rig.expect_ids([*range(20), *range(100, 100 + count)])


@pytest.mark.parametrize("compression", ["uncompressed", "lz4"])
def test_headers_are_found_among_messages_that_have_none(rig: Rig, compression: str) -> None:
    """The source tells which have none from the bytes around them, so sizes and keys vary."""
    dice = random.Random(1)
    rig.create_table("id Int64, h Map(String, String)")
    rig.create_topic(2, {"compression.type": compression})
    names = [dice.choice([[], [], [""], ["a"], ["a", "b" * 100]]) for _ in range(2000)]
    records = [
        Record(
            f'{{"id":{n}}}'.encode() + b" " * dice.choice([0, 0, 200]),
            key=dice.choice([None, b"", b"k"]),
            headers=[(name, b"") for name in some],
        )
        for n, some in enumerate(names)
    ]
    rig.kafka.produce(rig.topic, records)
    transform = 'transforms = ({ plugin = "headers-to-value"; field = "h"; });'
    rig.millrace("run", "--until-end", rig.config(transform))
    counts = rig.rows("SELECT length(h) FROM @table@ ORDER BY id")
    assert counts == [[str(len(some))] for some in names]
