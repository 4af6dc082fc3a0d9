# SPDX-License-Identifier: Apache-2.0
"""millrace offsets show and reset."""

import json
from typing import Any

from local import configure, pipeline

from lab import WINDOW, Record, Rig

BATCH = "0123456789abcdef" * 2


def show(rig: Rig, *options: str) -> list[dict[str, Any]]:
    return json.loads(rig.millrace("offsets", rig.config(), "show", "--json", *options).stdout)


def reset(rig: Rig, target: str, *options: str) -> list[int | None]:
    rig.millrace("offsets", rig.config(), "reset", "--to", target, "--execute", *options)
    return rig.kafka.committed(rig.group, rig.topic)


def test_show_gives_position_and_lag(rig: Rig) -> None:
    rig.create_topic(3)
    rig.produce_ids(range(300))
    rig.kafka.commit(rig.group, rig.topic, [37, 5])
    rig.kafka.delete_records(rig.topic, 1, before=20)
    assert [(row["position"], row["earliest"], row["end"], row["lag"]) for row in show(rig)] == [
        (37, 0, 100, 63),
        (5, 20, 100, 80),
        (None, 0, 100, 100),
    ]
    table = rig.millrace("offsets", rig.config(), "show", "--partition", "0").stdout
    assert table.splitlines()[1].split() == [rig.topic, "0", "37", "0", "100", "63", "-"]
    assert len(table.splitlines()) == 2
    assert rig.kafka.committed(rig.group, rig.topic) == [37, 5, None]


def test_reset_moves_only_with_execute(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic(2)
    rig.produce_ids(range(200))
    rig.kafka.commit(rig.group, rig.topic, [30, 40])
    plan = rig.millrace("offsets", rig.config(), "reset", "--to", "earliest")
    assert "--execute" in plan.stdout
    assert "back over 70 offsets" in plan.stderr
    assert rig.kafka.committed(rig.group, rig.topic) == [30, 40]

    assert reset(rig, "EARLIEST") == [0, 0]
    assert reset(rig, "latest") == [100, 100]
    assert reset(rig, "98", "--topic", rig.topic, "--partition", "1") == [100, 98]
    rig.millrace("run", "--until-end", rig.config())
    rig.expect_ids([197, 199])


def test_reset_to_a_time(rig: Rig) -> None:
    rig.create_topic(config={"retention.ms": "-1"})
    nine = 1741942800_000  # 2025-03-14T09:00:00Z
    rig.kafka.produce(rig.topic, (Record(b"{}", timestamp=nine + n * 60_000) for n in range(60)))
    assert reset(rig, "2025-03-14T09:29:30Z") == [30]
    assert reset(rig, "2025-03-14 11:10 +02:00") == [10]
    assert reset(rig, "2025-03-15") == [60]
    assert reset(rig, "1969-12-31T23:59:59.999Z") == [0]


def test_current_clears_marks_and_says_what_that_risks(rig: Rig) -> None:
    rig.create_topic(2)
    rig.produce_ids(range(200))
    rig.kafka.commit(rig.group, rig.topic, [10], f"millrace/1 {BATCH} 50 ff 1741942800000 0")
    assert show(rig)[0]["unfinished"] == {
        "readable": True,
        "id": BATCH,
        "first": 10,
        "end": 50,
        "sealed": "2025-03-14T09:00:00Z",
    }
    plan = rig.millrace("offsets", rig.config(), "reset", "--to", "current")
    assert f"10-49, batch {BATCH}" in plan.stdout
    assert "duplicated" in plan.stderr

    rig.kafka.commit(rig.group, rig.topic, [10], "millrace/99 from a later release")
    assert show(rig)[0]["unfinished"] == {"readable": False}
    assert reset(rig, "current") == [10, None]
    assert rig.kafka.marks(rig.group, rig.topic) == ["", ""]


def test_a_running_pipeline_can_be_shown_but_not_moved(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.produce_ids(range(5))
    daemon = rig.start("run", rig.config(file="daemon.conf"))
    rig.wait_until("it has committed", lambda: rig.committed() == 5)
    assert show(rig)[0]["lag"] == 0
    refused = rig.millrace("offsets", rig.config(), "reset", "--to=earliest", "--execute", status=1)
    assert "stopped" in refused.stderr
    assert rig.committed() == 5
    rig.stop(daemon)
    assert reset(rig, "earliest") == [0]


def test_wrong_requests_move_nothing(rig: Rig) -> None:
    file = rig.config()
    assert "create the topic" in rig.millrace("offsets", file, "show", status=1).stderr
    rig.create_topic(2)
    rig.produce_ids(range(5))
    several = configure(rig, pipeline(name="a"), pipeline(name="b"))
    move = [file, "reset", "--execute", "--to"]
    for arguments, message in (
        ([file], "a file and an action"),
        ([file, "reset"], "needs one target"),
        ([file, "show", "--execute"], "show changes nothing"),
        ([*move, "yesterday"], "write earliest, latest"),
        ([*move, "-1"], "write earliest, latest"),
        ([*move, "3"], "partition 1 has no offset 3; choose one from 0 to 2"),
        ([*move, "0", "--partition", "0", "--partition", "2"], "no partition 2"),
        ([*move, "0", "--topic", "other"], 'does not read the topic "other"'),
        ([several, "show"], "--pipeline a"),
        (["/dev/null", "show", "--worker", "/dev/null"], "defines no pipeline"),
        ([several, "show", "--pipeline", "b"], "the file source keeps no offsets"),
    ):
        assert message in rig.millrace("offsets", *arguments, status=2).stderr
    assert rig.kafka.committed(rig.group, rig.topic) == [None, None]
