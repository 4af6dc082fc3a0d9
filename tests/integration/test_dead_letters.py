# SPDX-License-Identifier: Apache-2.0
"""The fate of a bad record: a dead letter, a count, or a stop, and never more than itself."""

import json
import random
import re
import shlex
import time

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from lab import DEAD_LETTERS, EXACTLY_ONCE, SKIP, WINDOW, Fault, Record, Rig

pytestmark = pytest.mark.threads

LUCKY = "id Int64, CONSTRAINT lucky CHECK id % 1000 != 113"


def context(letter: Record) -> dict[str, str]:
    prefix = "__connect.errors."
    return {
        name.removeprefix(prefix): value.decode()
        for name, value in letter.headers
        if name.startswith(prefix)
    }


def prepare(rig: Rig, messages, columns="id Int64", partitions=1):
    rig.create_table(columns, WINDOW)
    rig.create_topic(partitions)
    rig.produce(messages)


def id_messages(numbers):
    return [f'{{"id":{n}}}' for n in numbers]


def test_letter_is_the_original_with_connects_headers(rig: Rig):
    prepare(rig, id_messages([0]))
    now = int(time.time() * 1000)
    headers = [("trace", b"\x00\xff"), ("trace", b""), ("none", None)]
    originals = [
        Record(b"\xff{", b"\x00key", headers, now - 5),
        Record(b'{"id":"x"}', None, [], now - 4),
        Record(b"{", b"", [], now - 3),
    ]
    rig.kafka.produce(rig.topic, [*originals, Record(b'{"id":1}')])
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, DEAD_LETTERS))
    rig.expect_ids([0, 1])

    letters = rig.dead_letters()
    assert [
        Record(one.value, one.key, one.headers[:-10], one.timestamp) for one in letters
    ] == originals
    assert [(context(one)["offset"], context(one)["stage"]) for one in letters] == [
        ("1", "VALUE_CONVERTER"),
        ("2", "TASK_PUT"),
        ("3", "VALUE_CONVERTER"),
    ]
    said = context(letters[1])
    assert (said["topic"], said["partition"], said["connector.name"]) == (rig.topic, "0", rig.name)
    assert re.search(r'field id: .*"x"', said["exception.message"])


def test_bad_key_names_the_key_converter(rig: Rig):
    prepare(rig, [])
    rig.kafka.produce(rig.topic, [Record(b'{"id":1}', b"{"), Record(b'{"id":2}', b"7")])
    rig.millrace("run", "--until-end", rig.config(DEAD_LETTERS, 'key = { plugin = "json"; };'))
    rig.expect_ids([2])
    assert [context(one)["stage"] for one in rig.dead_letters()] == ["KEY_CONVERTER"]


def test_new_topic_has_room_for_the_largest_message(rig: Rig):
    rig.create_table(clauses=WINDOW)
    rig.create_topic(config={"max.message.bytes": "3000000"})
    huge = b"x" + random.Random(1).randbytes(2_990_000)
    rig.kafka.produce(rig.topic, [Record(huge)], {"message.max.bytes": 4_000_000})
    rig.millrace("run", "--until-end", rig.config(DEAD_LETTERS))
    assert [one.value for one in rig.dead_letters()] == [huge]


def test_letter_too_large_blocks_and_is_written_once_mended(rig: Rig):
    large = b"x" + random.Random(2).randbytes(50_000)
    prepare(rig, ['{"id":1}', large, '{"id":2}'])
    rig.kafka.create_topic(rig.dead_letter_topic, config={"max.message.bytes": "10000"})
    daemon = rig.start("run", "--until-end", rig.config(EXACTLY_ONCE, DEAD_LETTERS))
    rig.wait_until("it blocks", lambda: "raise max.message.bytes" in daemon.stderr)
    assert (rig.committed(), rig.count()) == (0, 0)

    limit = ConfigEntry("max.message.bytes", "100000", incremental_operation=AlterConfigOpType.SET)
    topic = ConfigResource("topic", rig.dead_letter_topic, incremental_configs=[limit])
    rig.kafka.admin.incremental_alter_configs([topic])[topic].result()
    assert rig.finish(daemon) == 0
    rig.expect_ids([1, 2])
    assert [one.value for one in rig.dead_letters()] == [large]


def test_pattern_never_reads_the_dead_letter_topic(rig: Rig):
    prepare(rig, ["bad", '{"id":1}'])
    file = rig.config(DEAD_LETTERS, topics='topics_regex = "@name@.*";')
    for _ in range(2):
        rig.millrace("run", "--until-end", file)
    assert len(rig.dead_letters()) == 1


def test_rows_that_only_the_server_refuses_cost_only_themselves(rig: Rig):
    prepare(rig, ["bad", *id_messages(range(5000))], LUCKY, partitions=3)
    rig.proxy.inject(Fault("lose-reply", rig.table))
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, DEAD_LETTERS, url=rig.proxy.url))
    unlucky = range(113, 5000, 1000)
    rig.expect_ids(set(range(5000)) - set(unlucky))
    letters = {one.value.decode(): context(one) for one in rig.dead_letters()}
    assert len(rig.dead_letters()) == len(letters)
    assert letters.keys() == {"bad", *id_messages(unlucky)}
    assert "lucky" in letters['{"id":113}']["exception.message"]


def test_message_of_several_rows_goes_whole_when_the_server_refuses_one(rig: Rig):
    prepare(rig, ['{"id":1}', '[{"id":2},{"id":113}]', '{"id":3}'], LUCKY)
    rig.millrace("run", "--until-end", rig.config(SKIP))
    rig.expect_ids([1, 3])


def test_failing_view_blocks_and_dead_letters_nothing(rig: Rig):
    prepare(rig, id_messages(range(10)))
    rig.sql(f"CREATE TABLE copy (id Int64) ENGINE = MergeTree ORDER BY id {WINDOW}")
    rig.sql("CREATE MATERIALIZED VIEW v TO copy AS SELECT id + throwIf(id = 7) AS id FROM @table@")
    daemon = rig.start("run", "--until-end", rig.config(EXACTLY_ONCE, DEAD_LETTERS))
    rig.wait_until("it blocks", lambda: "blocked" in daemon.stderr)
    assert (rig.committed(), rig.dead_letters()) == (0, [])
    rig.sql("ALTER TABLE v MODIFY QUERY SELECT id FROM @table@")
    assert rig.finish(daemon) == 0
    rig.expect_ids(range(10))
    rig.table = "copy"
    rig.expect_ids(range(10))


@pytest.mark.parametrize("poison", ['{"id":"x"}', '{"id":113}'])
def test_stop_prints_the_command_that_gets_past_it(rig: Rig, poison):
    prepare(rig, [*id_messages(range(5)), poison, *id_messages(range(5, 9))], LUCKY)
    log = rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE), status=1).stderr
    assert f"topic {rig.topic} partition 0 offset 5" in log
    found_by_millrace = "x" in poison
    assert (rig.count(), rig.committed()) == ((5, 5) if found_by_millrace else (0, 0))
    rig.millrace(*shlex.split(re.search("`millrace (run .*?)`", log)[1]))
    rig.expect_ids(range(9))


def test_second_stop_in_a_batch_keeps_the_first_skip(rig: Rig):
    prepare(rig, id_messages([0, 113, 1, 1113, 2]), LUCKY)
    command = ["run", "--until-end", rig.config(EXACTLY_ONCE, file="it's mine.conf")]
    for status in (1, 1, 0):
        log = rig.millrace(*command, status=status).stderr
        if status:
            command = shlex.split(re.search("`millrace (run .*?)`", log)[1])
    rig.expect_ids(range(3))


def test_skipped_message_is_counted_though_its_column_is_widened_before_a_retry(rig: Rig):
    prepare(rig, id_messages([1, 1000, 2]), "id Int8")
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    run = rig.start("run", "--until-end", "--json", rig.config(SKIP, url=rig.proxy.url))
    rig.wait_until("the batch has landed", fault.struck.is_set)
    rig.sql("ALTER TABLE @table@ MODIFY COLUMN id Int64")
    fault.release.set()
    assert rig.finish(run) == 0
    rig.expect_ids([1, 2])
    [summary] = json.loads(run.stdout)
    assert (summary["records_stored"], summary["messages_skipped"]) == (2, 1)
    assert "1000 does not fit Int8" in run.stderr


def test_message_over_the_limit_is_a_bad_record(rig: Rig):
    prepare(rig, ['{"id":1}', '{"id":2,"pad":"%s"}' % ("x" * 2000)])
    rig.millrace("run", "--until-end", rig.config(DEAD_LETTERS, 'max_message_size = "1KiB";'))
    rig.expect_ids([1])
    assert "max_message_size" in context(rig.dead_letters()[0])["exception.message"]


def test_stream_of_bad_records_is_loud_but_brief(rig: Rig):
    prepare(rig, ["bad"] * 20_000)
    file = rig.config(SKIP, "buffer = { rows = 500; };")
    log = rig.millrace("run", "--until-end", file).stderr
    assert "most messages are being refused" in log
    assert "skipped 19980 more" in log
    assert len(log.splitlines()) < 40
    assert rig.committed() == 20_000


def test_search_for_a_bad_row_waits_for_a_file_that_is_being_replaced(rig: Rig):
    schema = '{"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}]}'
    rig.write("id.avsc", schema)
    prepare(rig, [b"\x02"], LUCKY)
    avro = 'plugin = "avro"; schema_file = "id.avsc";'
    daemon = rig.start("run", rig.config(SKIP, 'buffer = { time = "50ms"; };', value=avro))
    rig.wait_until("id 1 is committed", rig.committed)
    (rig.directory / "id.avsc").unlink()
    rig.produce([b"\xe2\x01", b"\x04"])  # 113 and 2
    rig.wait_until("it blocks", lambda: re.search("blocked.*id.avsc", daemon.stderr))
    rig.write("id.avsc", schema)
    rig.wait_until("all is committed", lambda: rig.committed() == 3)
    rig.stop(daemon)
    rig.expect_ids([1, 2])
