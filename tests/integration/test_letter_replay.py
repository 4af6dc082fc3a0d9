# SPDX-License-Identifier: Apache-2.0
"""`millrace dead-letters`: list and replay."""

import json
import signal
import time
from dataclasses import replace
from typing import Any

import pytest
from local import configure

from lab import DEAD_LETTERS, EXACTLY_ONCE, WINDOW, Fault, Record, Rig
from lab.registry import prefix

ERRORS = "__connect.errors."
NARROW = "id Int64, quantity UInt8"
JAVA_REASON = "Converting byte[] to Kafka Connect data failed due to serialization error: "
JAVA_TRACE = (
    "DataException\n\tat a.B\nCaused by: SerializationException\n\tat c.D\n"
    "Caused by: java.io.EOFException: cut short\n\t... 17 more\n"
)


def order(number: int, quantity: int = 300) -> bytes:
    return json.dumps({"id": number, "quantity": quantity}).encode()


def letter(rig: Rig, offset: int, value: bytes, at: int = 0, **changed: str | None) -> Record:
    """As Kafka Connect writes it, for partition `at` of the dead-letter topic."""
    context = {
        "topic": rig.topic,
        "partition": "0",
        "offset": str(offset),
        "connector.name": rig.name,
        "task.id": "0",
        "stage": "VALUE_CONVERTER",
        "class.name": "org.apache.kafka.connect.json.JsonConverter",
        "exception.class.name": "org.apache.kafka.connect.errors.DataException",
        "exception.message": JAVA_REASON,
        "exception.stacktrace": "DataException\n\tat org.apache.kafka.connect.json.JsonConverter",
    } | {name.replace("_", "."): text for name, text in changed.items()}
    headers = [(ERRORS + name, text.encode()) for name, text in context.items() if text is not None]
    return Record(value, headers=headers, partition=at)


def post(rig: Rig, *letters: Record) -> None:
    rig.kafka.produce(rig.dead_letter_topic, letters)


def ask(rig: Rig, file: str, action: str) -> dict[str, Any]:
    return json.loads(rig.millrace("dead-letters", file, action, "--json").stdout)


def widen(rig: Rig, to: str) -> None:
    rig.sql(f"ALTER TABLE @table@ MODIFY COLUMN quantity {to}")


@pytest.mark.threads
def test_each_fix_stores_its_letters_beside_the_running_pipeline(rig: Rig) -> None:
    rig.create_table(NARROW, WINDOW)
    rig.create_topic(partitions=2)
    quantities = [1, 300, 301, 302, 303, 70000]
    rig.produce([*(order(*each) for each in enumerate(quantities)), "{broken"])
    file = rig.config(DEAD_LETTERS, EXACTLY_ONCE, 'buffer = { time = "50ms"; };')
    assert ask(rig, file, "list")["waiting"] == 0  # the topic is not there yet
    daemon = rig.start("run", file)
    rig.wait_until("all is committed", lambda: rig.committed() == 7)

    commonest, rarest = ask(rig, file, "list")["reasons"]
    assert (commonest["count"], commonest["stage"]) == (5, "TASK_PUT")
    assert commonest["reason"].startswith("field quantity: ")
    assert len(commonest["examples"]) == 3
    assert rarest["examples"] == [{"topic": rig.topic, "partition": 0, "offset": 3}]
    assert (
        f"VALUE_CONVERTER, from {rig.topic}:0:3\n"
        in rig.millrace("dead-letters", file, "list").stdout
    )

    widen(rig, "UInt16")
    outcome = ask(rig, file, "replay")
    assert (outcome["letters"], outcome["records_stored"], outcome["refused_again"]) == (6, 4, 2)
    assert (outcome["state"], outcome["delivery"]) == ("finished", "exactly-once")
    rig.expect_ids(range(5))
    listed = ask(rig, file, "list")
    assert (listed["waiting"], listed["replayed"]) == (2, 6)
    assert any("UInt16" in group["reason"] for group in listed["reasons"])

    widen(rig, "UInt32")
    assert "1  records stored" in rig.millrace("dead-letters", file, "replay").stdout
    rig.produce([order(6)])
    rig.wait_until("the pipeline goes on", lambda: rig.committed() == 8)
    rig.stop(daemon)
    assert daemon.stderr.count("holds 2 partitions") == 1
    rig.expect_ids(range(7))

    first, *_, last = (one for one in rig.dead_letters() if one.value == b"{broken")
    assert last.headers == [*first.headers, ("__millrace.replays", b"2")]
    assert last.timestamp == first.timestamp


def test_plugins_see_the_original_message(rig: Rig) -> None:
    rig.create_table(
        "id Int64, t String, p Int32, o Int64, at DateTime64(3, 'UTC'), k String, "
        "h Map(String, String)",
        WINDOW,
    )
    rig.kafka.create_topic(rig.dead_letter_topic)
    inner = [("trace", b"abc"), (f"{ERRORS}topic", b"an-earlier-topic")]
    one = letter(rig, 77, order(1), topic=f"eu-{rig.table}", partition="5")
    post(rig, Record(one.value, b"key", inner + one.headers, timestamp=4102444800123))
    transforms = """transforms = (
      { plugin = "insert-field"; topic_field = "t"; partition_field = "p"; offset_field = "o";
        timestamp_field = "at"; },
      { plugin = "key-to-value"; field = "k"; },
      { plugin = "headers-to-value"; field = "h"; },
      { plugin = "regex-router"; regex = "eu-(.*)"; replacement = "$1"; });"""
    rig.millrace("dead-letters", rig.config(DEAD_LETTERS, transforms), "replay")
    headers = f"{{'trace':'abc','{ERRORS}topic':'an-earlier-topic'}}"
    assert rig.rows() == [
        ["1", f"eu-{rig.table}", "5", "77", "2100-01-01 00:00:00.123", "key", headers]
    ]


def test_repeats_and_strangers_in_a_shared_topic(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.kafka.create_topic(rig.dead_letter_topic, 3)
    post(
        rig,
        *(
            letter(rig, n, order(n), at, exception_stacktrace=JAVA_TRACE)
            for n in range(4)
            for at in (2, 1, 1)
        ),
        letter(rig, 0, order(4), exception_message=None),  # the topic was made anew
        letter(rig, 9, order(90) + b" " * 2000, connector_name="another"),
        letter(rig, 9, order(91), partition="-1"),
        Record(order(92)),
    )
    file = rig.config(DEAD_LETTERS, 'max_message_size = "1KiB";', "buffer = { rows = 3; };")
    listed = ask(rig, file, "list")
    counts = [
        listed[key] for key in ("waiting", "repeated", "of_other_pipelines", "without_origin")
    ]
    assert counts == [5, 8, 1, 2]
    assert [(group["count"], group["reason"]) for group in listed["reasons"]] == [
        (4, "java.io.EOFException: cut short"),
        (1, "org.apache.kafka.connect.errors.DataException"),
    ]
    assert ask(rig, file, "replay")["refused_again"] == 0
    rig.expect_ids(range(5))
    assert "no dead letters are waiting" in rig.millrace("dead-letters", file, "replay").stdout

    # A copy that comes later, and sorts earlier, into a partition that is new to the group.
    rig.kafka.add_partitions(rig.dead_letter_topic, 4)
    post(rig, letter(rig, 1, order(1), 0), letter(rig, 2, order(2), 3), letter(rig, 5, order(5), 3))
    assert ask(rig, file, "replay")["records_stored"] == 1
    rig.expect_ids(range(6))


def test_a_killed_replay_and_lost_replies_store_nothing_twice(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.kafka.create_topic(rig.dead_letter_topic, 2)
    post(rig, *(letter(rig, n, order(n), 1) for n in range(30)))
    file = rig.config(
        DEAD_LETTERS, 'delivery = "at-least-once";', "buffer = { rows = 10; };", url=rig.proxy.url
    )
    held = rig.proxy.inject(Fault("hold-reply", rig.table))
    killed = rig.start("dead-letters", file, "replay")
    rig.wait_until("a batch has landed unanswered", lambda: held.struck.is_set() and rig.count())
    killed.signal(signal.SIGKILL)
    rig.finish(killed)

    post(rig, *(letter(rig, n, order(n), 0) for n in (0, 15, 30)))
    lost = rig.proxy.inject(Fault("lose-reply", rig.table, times=2))
    assert "unfinished batch" in rig.millrace("dead-letters", file, "replay").stderr
    assert lost.tokens[0] == held.tokens[0]
    rig.expect_ids(range(31))


def test_a_letter_that_was_passed_on_before_a_crash_is_stored_once(rig: Rig) -> None:
    rig.create_table(NARROW, WINDOW)
    rig.kafka.create_topic(rig.dead_letter_topic)
    post(rig, letter(rig, 0, order(0, 1)), letter(rig, 1, order(1)))
    file = rig.config(DEAD_LETTERS, url=rig.proxy.url)
    refusal = rig.proxy.inject(Fault("refuse", rig.table, times=10**6))
    killed = rig.start("dead-letters", file, "replay")
    rig.wait_until("the insert is refused", refusal.struck.is_set)
    killed.signal(signal.SIGKILL)
    rig.finish(killed)
    assert len(rig.dead_letters()) == 3

    rig.proxy.heal()
    widen(rig, "UInt16")
    rig.millrace("dead-letters", file, "replay")
    assert ask(rig, file, "list")["waiting"] == 0
    rig.expect_ids(range(2))


def test_a_replay_that_kafka_may_have_forgotten_is_warned_of(rig: Rig) -> None:
    """Another group has no offsets, like one whose offsets have expired."""

    def warnings(group: str, action: str) -> str:
        file = rig.config(DEAD_LETTERS, topics=f'topics = ["@topic@"]; group = "@group@-{group}";')
        return rig.millrace("dead-letters", file, action).stderr

    rig.create_table(NARROW, WINDOW)
    rig.kafka.create_topic(rig.dead_letter_topic, config={"retention.ms": "-1"})
    post(rig, letter(rig, 0, order(0)))
    assert "waiting again" not in warnings("a", "list")
    post(rig, replace(letter(rig, 1, order(1)), timestamp=int(time.time() - 8 * 86400) * 1000))
    assert "older than the 7 days" in warnings("a", "replay")
    assert "waiting again" not in warnings("a", "list")
    assert "has been replayed before" in warnings("b", "list")


def test_a_replay_that_stores_nothing_claims_no_guarantee(rig: Rig) -> None:
    rig.kafka.create_topic(rig.dead_letter_topic)
    post(rig, letter(rig, 0, b"{broken"))
    said = rig.millrace("dead-letters", rig.config(DEAD_LETTERS), "replay").stdout
    assert "replay of 1 dead letter finished\n" in said


def test_a_later_replay_takes_over(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.kafka.create_topic(rig.dead_letter_topic)
    post(rig, *(letter(rig, n, order(n)) for n in range(20)))
    file = rig.config(DEAD_LETTERS, "buffer = { rows = 5; };", url=rig.proxy.url)
    held = rig.proxy.inject(Fault("hold-reply", rig.table))
    earlier = rig.start("dead-letters", file, "replay")
    rig.wait_until("the earlier one waits", held.struck.is_set)
    rig.millrace("dead-letters", file, "replay")
    rig.proxy.heal()
    assert rig.finish(earlier) == 1
    assert "a later replay has taken over" in earlier.stderr
    rig.expect_ids(range(20))


def test_refusals_by_the_server_and_the_registry_do_not_hold_up_the_rest(rig: Rig) -> None:
    rig.create_table("id Int64, CONSTRAINT not_two CHECK id != 2", WINDOW)
    rig.kafka.create_topic(rig.dead_letter_topic)
    schema = rig.registry.register("orders", json.dumps({"type": "object"}), "JSON")
    values = [prefix(9999) + order(0), *(schema.prefix + order(n) for n in (1, 2, 3))]
    post(rig, *(letter(rig, *each) for each in enumerate(values)))
    file = rig.config(DEAD_LETTERS, value='plugin = "json-schema"; registry = "@registry@";')
    assert ask(rig, file, "replay")["refused_again"] == 2
    rig.expect_ids([1, 3])
    unknown, refused = ask(rig, file, "list")["reasons"]
    assert "9999" in unknown["reason"]
    assert "not_two" in refused["reason"]
    assert refused["examples"] == [{"topic": rig.topic, "partition": 0, "offset": 2}]


def test_reasons_are_grouped_whatever_they_quote_and_printed_safely(rig: Rig) -> None:
    rig.kafka.create_topic(rig.dead_letter_topic)
    reasons = [
        *(f"field a: {value} is no UInt8" for value in ('"x\\" y"', -1.5e-9, '{"b":[1]}', "'z'")),
        "field a: 1 is no UInt16",
        "\x1b[2J\nsecond line",
        *(f"field f{n}: missing" for n in range(1100)),
    ]
    post(rig, *(letter(rig, n, b"", exception_message=text) for n, text in enumerate(reasons)))
    groups = ask(rig, rig.config(DEAD_LETTERS), "list")["reasons"]
    assert [(group["count"], group["reason"]) for group in groups[:4]] == [
        (103, "further reasons, too many to list"),
        (4, reasons[0]),
        (1, reasons[4]),
        (1, "\ufffd[2J"),
    ]
    assert sum(group["count"] for group in groups) == len(reasons)


def test_what_cannot_be_done_is_explained(rig: Rig) -> None:
    def complaint(*arguments: str) -> str:
        return rig.millrace("dead-letters", *arguments, status=2).stderr

    assert "dead_letter_topic" in complaint(rig.config(), "list")
    assert "list or replay" in complaint(rig.config(DEAD_LETTERS), "show")
    assert "list or replay" in complaint()
    assert "cannot read dead letters" in complaint(configure(rig), "replay")
