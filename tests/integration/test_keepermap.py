# SPDX-License-Identifier: Apache-2.0
"""The keepermap ledger: the Java connector's state table, its keys and its tokens."""

import json
import re
import shlex
import signal
from collections.abc import Iterable

import connectors
import pytest

from lab import EXACTLY_ONCE, SKIP, WINDOW, Child, Fault, QueryError, Record, Rig

BEFORE, AFTER = "BEFORE_PROCESSING", "AFTER_PROCESSING"
STATE_TABLE = (
    "CREATE TABLE IF NOT EXISTS connect_state (`key` String, minOffset BIGINT, maxOffset BIGINT, "
    "state String) ENGINE=KeeperMap('/@name@') PRIMARY KEY `key`"
)
# A static member takes over from a killed process without waiting for its session to end.
STATIC = ("group.instance.id=only", "session.timeout.ms=6000", "heartbeat.interval.ms=300")


@pytest.fixture(autouse=True)
def _table(rig: Rig) -> None:
    rig.use_keeper()
    rig.create_table(clauses=WINDOW)


def config(rig: Rig, *pipeline: str, sink: str = "", **more: str) -> str:
    return rig.config(
        'ledger = "keepermap";',
        EXACTLY_ONCE,
        *pipeline,
        sink=f'state_path = "/@name@"; {sink}',
        url=rig.proxy.url,
        properties=STATIC,
        **more,
    )


def run(rig: Rig, *pipeline: str, status: int = 0, **more: str) -> Child:
    return rig.millrace("run", "--until-end", config(rig, *pipeline, **more), status=status)


def state(rig: Rig) -> list[str]:
    rows = rig.rows("SELECT * FROM connect_state ORDER BY key")
    return [" ".join(row).replace(rig.topic, "T") for row in rows]


def tokens(rig: Rig) -> list[str]:
    return sorted(token.replace(rig.topic, "T") for token in rig.proxy.tokens if token)


def leave_state(rig: Rig, partition: int, first: int, last: int, progress: str) -> None:
    rig.sql(STATE_TABLE)
    row = f"('@topic@-{partition}', {first}, {last}, '{progress}')"
    rig.sql(f"INSERT INTO connect_state VALUES {row}", async_insert=0)


def store(rig: Rig, ids: Iterable[int], token: str) -> None:
    rows = "".join(f'{{"id":{n}}}' for n in ids)
    rig.sql(
        f"INSERT INTO @table@ FORMAT JSONEachRow {rows}",
        async_insert=0,
        insert_deduplication_token=rig.fill(token),
    )


def await_log(rig: Rig, child: Child, text: str) -> None:
    rig.wait_until(f"the log says {text!r}", lambda: text in child.stderr)


def obey(rig: Rig, child: Child) -> None:
    """Stops the process, and runs the command that it has named."""
    await_log(rig, child, "state mismatch")
    rig.stop(child)
    command = re.search(r"state mismatch.*`millrace (offsets [^`]+)`", child.stderr)
    assert command, child.stderr
    rig.wait_until("the group is empty", lambda: rig.kafka.members(rig.group) == 0)
    rig.millrace(*shlex.split(command[1]))


def dynamic(rig: Rig, *pipeline: str) -> str:
    """With no static membership, so that the group is empty once the process has stopped."""
    return rig.config(
        'ledger = "keepermap";', *pipeline, sink='state_path = "/@name@";', url=rig.proxy.url
    )


def test_keys_states_and_tokens_are_the_java_connectors(rig: Rig) -> None:
    rig.create_topic(3)
    rig.produce_ids(range(29))
    child = rig.start("run", config(rig, 'buffer = { time = "100ms"; };'))
    rig.wait_until("the timer has flushed all", lambda: rig.committed() == 29)
    rig.stop(child)
    rig.expect_ids(range(29))
    assert [re.sub(r" \d+ ", " ", row, count=1) for row in state(rig)] == [
        f"T-0 9 {AFTER}",
        f"T-1 9 {AFTER}",
        f"T-2 8 {AFTER}",
    ]
    for key, first, last, _ in map(str.split, state(rig)):
        assert f"{key}-{first}-{last}" in tokens(rig)
    assert rig.kafka.marks(rig.group, rig.topic) == [""] * 3
    # Keeper refuses a second table on a path unless it is defined alike.
    rig.sql(STATE_TABLE.replace("connect_state", "as_java_has_it"))


def test_a_takeover_from_every_state(rig: Rig) -> None:
    rig.create_topic(6)
    rig.produce_ids(range(120))

    def ids(partition: int, first: int, last: int) -> range:
        return range(first * 6 + partition, last * 6 + partition + 1, 6)

    # The committed offset, the state, and the last offset that is stored.
    cases = [(2, BEFORE, 9), (5, BEFORE, 4), (2, AFTER, 9), (10, AFTER, 9), (14, BEFORE, 13)]
    for partition, (_, progress, stored) in enumerate([*cases, (None, AFTER, 9)]):
        leave_state(rig, partition, 5, 9, progress)
        for first, last in (0, 4), (5, 9), (10, 13):
            if last <= stored:
                store(rig, ids(partition, first, last), f"@topic@-{partition}-{first}-{last}")
    rig.kafka.commit(rig.group, rig.topic, [case[0] for case in cases])

    shown = json.loads(rig.millrace("offsets", config(rig), "show", "--json").stdout)
    assert [row["position"] for row in shown] == [5, 5, 10, 10, 14, 10]
    unfinished = {"readable": True, "id": "1-5-9", "first": 5, "end": 10, "sealed": None}
    assert [row["unfinished"] for row in shown[1:]] == [unfinished, *[None] * 4]

    run(rig)
    rig.expect_ids(range(120))
    assert {"T-0-5-9", "T-1-5-9"} <= set(tokens(rig))
    assert [row.split()[2:] for row in state(rig)] == [["19", AFTER]] * 6
    assert rig.committed() == 120


@pytest.mark.parametrize("emptied", [False, True])
def test_a_batch_that_the_server_cut_is_settled_by_the_query_log(rig: Rig, emptied: bool) -> None:
    rig.create_topic()
    rows = [json.dumps({"id": n, "padding": "x" * 100_000}) for n in range(120)]
    rig.produce(rows)
    leave_state(rig, 0, 0, 119, BEFORE)
    rig.sql(
        f"INSERT INTO @table@ FORMAT JSONEachRow {''.join(rows)}",
        async_insert=0,
        insert_deduplication_token=f"{rig.topic}-0-0-119",
    )
    if emptied:
        rig.sql("TRUNCATE TABLE @table@")
    rig.sql("SYSTEM FLUSH LOGS query_log")
    child = run(rig)
    rig.expect_ids(range(120))
    assert ("may be stored twice" if emptied else "is not sent again") in child.stderr


def test_a_state_that_is_ahead_is_committed_though_nothing_is_left(rig: Rig) -> None:
    rig.create_topic()
    rig.produce_ids(range(10))
    leave_state(rig, 0, 0, 9, AFTER)
    run(rig)
    assert (rig.count(), rig.committed()) == (0, 10)


@pytest.mark.threads
@pytest.mark.parametrize("kind", ["hold-reply", "refuse"])
def test_a_killed_process_leaves_what_the_java_connector_can_finish(rig: Rig, kind: str) -> None:
    rig.create_topic(2)
    rig.produce_ids(range(200))
    fault = rig.proxy.inject(Fault(kind, rig.table, times=1000))
    child = rig.start("run", config(rig, 'buffer = { rows = 200; time = "1h"; };'))
    rig.wait_until("both inserts are spoilt", lambda: len(set(fault.tokens)) == 2)
    child.kill()
    rig.proxy.heal()
    assert state(rig) == [f"T-0 0 99 {BEFORE}", f"T-1 0 99 {BEFORE}"]
    assert rig.kafka.committed(rig.group, rig.topic) == [0, 0]

    other = rig.start("run", rig.config(properties=STATIC, file="offsets.conf"))
    await_log(rig, other, 'run once with ledger = "keepermap"')
    other.kill()

    rig.produce_ids(range(200, 230))
    run(rig, "buffer = { rows = 7; };")
    rig.expect_ids(range(230))


def test_a_batch_of_the_offsets_ledger_is_finished_first(rig: Rig) -> None:
    rig.create_topic(2)
    rig.produce_ids(range(200))
    fault = rig.proxy.inject(Fault("hold-reply", rig.table))
    child = rig.start("run", rig.config(url=rig.proxy.url, properties=STATIC))
    rig.wait_until("an insert has landed", fault.struck.is_set)
    child.kill()
    rig.produce_ids(range(200, 230))
    run(rig)
    rig.expect_ids(range(230))


def test_a_lost_reply_to_a_state_write_costs_no_rebalance(rig: Rig) -> None:
    rig.create_topic(2)
    rig.produce_ids(range(100))
    for partition in range(2):
        leave_state(rig, partition, 0, -1, AFTER)
    fault = rig.proxy.inject(Fault("lose-reply", "connect_state", times=1000))
    child = run(rig, "buffer = { rows = 30; };")
    rig.expect_ids(range(100))
    assert len(fault.tokens) > 3
    assert child.stderr.count("holds 2 partitions") == 1


def test_a_write_that_comes_late_cannot_overwrite_a_newer_state(rig: Rig) -> None:
    rig.create_topic()
    rig.produce_ids(range(50))
    leave_state(rig, 0, 0, 9, AFTER)
    fault = rig.proxy.inject(Fault("hold-request", "connect_state"))
    rig.start("run", config(rig, 'buffer = { rows = 20; time = "1h"; };'))
    rig.wait_until("all is stored", lambda: state(rig) == [f"T-0 30 49 {AFTER}"])

    def refusals() -> str:
        rig.sql("SYSTEM FLUSH LOGS query_log")
        return rig.sql(
            "SELECT count() FROM system.query_log "
            "WHERE exception_code = 395 AND query LIKE 'ALTER TABLE%@database@%'"
        )

    fault.release.set()
    rig.wait_until("the late write is refused", lambda: refusals() == "1")
    assert state(rig) == [f"T-0 30 49 {AFTER}"]
    rig.expect_ids(range(10, 50))


@pytest.mark.threads
def test_a_batch_that_someone_else_begins_is_noticed(rig: Rig) -> None:
    rig.create_topic()
    rig.produce_ids(range(10))
    child = rig.start("run", config(rig, 'buffer = { time = "100ms"; };'))
    rig.wait_until("all is stored", lambda: rig.committed() == 10 and AFTER in state(rig)[0])
    child.signal(signal.SIGSTOP)
    rig.produce_ids(range(10, 30))
    leave_state(rig, 0, 10, 14, BEFORE)
    store(rig, range(10, 15), "@topic@-0-10-14")
    child.signal(signal.SIGCONT)
    rig.wait_until("the rest is stored", lambda: rig.committed() == 30)
    rig.expect_ids(range(30))


def test_a_reset_raises_the_generation(rig: Rig) -> None:
    rig.create_topic(2)
    rig.produce_ids(range(20))
    file = dynamic(rig)
    rig.millrace("offsets", file, "reset", "--to", "earliest")
    assert rig.sql("EXISTS TABLE connect_state") == "0"

    rig.millrace("run", "--until-end", file)
    for generation in 1, 2:
        rig.millrace("offsets", file, "reset", "--to", "earliest", "--partition", "1", "--execute")
        assert state(rig)[1:] == [f"T-1 0 -1 {AFTER}", f"T-1#generation {generation} -1 GENERATION"]
        rig.millrace("run", "--until-end", file)
        assert rig.count() == 20 + 10 * generation
    assert tokens(rig) == ["T-0-0-9", "T-1-0-9", "T-1-0-9-g1", "T-1-0-9-g2"]

    # The Java connector knows nothing of generations, so its batch is finished under none.
    rig.produce_ids(range(20, 30))
    leave_state(rig, 1, 10, 14, BEFORE)
    store(rig, range(21, 30, 2), "@topic@-1-10-14")
    rig.millrace("run", "--until-end", file)
    assert rig.sql("SELECT count(), uniqExact(id) FROM @table@ WHERE id >= 20") == "10\t10"


def test_a_rewind_by_another_tool_names_the_command_that_does_it(rig: Rig) -> None:
    files = connectors.files(rig, "exactlyOnce=true")
    rig.create_topic()
    rig.produce_ids(range(20))
    leave_state(rig, 0, 10, 19, AFTER)
    rig.kafka.commit(rig.group, rig.topic, [4])
    obey(rig, rig.start("run", *files))
    assert rig.count() == 0
    rig.millrace("run", "--until-end", *files)
    rig.expect_ids(range(4, 20))


@pytest.mark.parametrize("tolerated", [False, True])
def test_a_state_beyond_the_end_of_the_log(rig: Rig, tolerated: bool) -> None:
    rig.create_topic()
    rig.produce_ids(range(20))
    leave_state(rig, 0, 100, 199, AFTER)
    rig.kafka.commit(rig.group, rig.topic, [4])
    if not tolerated:
        obey(rig, rig.start("run", dynamic(rig)))
        assert rig.count() == 0
    rig.millrace("run", "--until-end", dynamic(rig, 'state_mismatch = "skip";' * tolerated))
    rig.expect_ids(range(4, 20))


def test_a_topic_that_is_made_anew_is_read_from_its_beginning(rig: Rig) -> None:
    rig.create_topic()
    rig.produce_ids(range(100, 110))
    store(rig, range(10), "@topic@-0-0-9")
    store(rig, range(10, 20), "@topic@-0-10-19")
    leave_state(rig, 0, 10, 19, AFTER)
    run(rig)
    rig.expect_ids([*range(20), *range(100, 110)])


def test_names_are_those_after_the_transforms_and_the_split(rig: Rig) -> None:
    rig.create_topic()
    rig.produce_ids(range(5))
    router = 'transforms = ({ plugin = "regex-router"; regex = ".*"; replacement = "%s"; });'
    sink = 'database_separator = "."; table = "@table@"; state_table = "o\'s `state`";'
    run(rig, router % "it's é", sink=sink)
    run(rig, router % "@database@.other", sink=sink, topics='topics = "@topic@"; group = "@name@";')
    keys = rig.sql("SELECT key FROM `o's \\`state\\`` ORDER BY key FORMAT TSVRaw")
    assert keys.split("\n") == [f"{rig.database}.it's é-0", f"{rig.database}.other-0"]
    assert tokens(rig) == ["it's é-0-0-4", "other-0-0-4"]


def test_a_range_leaves_out_what_a_filter_drops_at_its_ends(rig: Rig) -> None:
    rig.create_topic()
    dropped = Record(b"{}", headers=[("noise", b"")])
    kept = [Record(b'{"id":1}'), dropped, Record(b'{"id":3}'), Record(None)]
    rig.kafka.produce(rig.topic, [dropped, *kept, dropped])
    run(rig, SKIP, 'transforms = ({ plugin = "filter"; when = { has_header = "noise"; }; });')
    rig.expect_ids([1, 3])
    assert (state(rig), rig.committed()) == ([f"T-0 1 4 {AFTER}"], 6)


def test_what_cannot_keep_one_state_for_each_topic_is_refused(rig: Rig) -> None:
    rig.create_topic()
    rig.kafka.create_topic(f"{rig.topic}-b")
    rig.produce_ids(range(5))
    router = '{ plugin = "regex-router"; regex = ".*"; replacement = "@table@"; %s }'
    child = run(
        rig, f"transforms = ({router % ''});", topics='topics_regex = "@topic@.*";', status=1
    )
    assert f"are both renamed to {rig.table}" in child.stderr
    assert rig.count() == 0

    for transform in (
        router % 'when = { has_header = "h"; };',
        '{ plugin = "timestamp-router"; }',
        '{ plugin = "extract-topic"; }',
        '{ plugin = "extract-new-record-state"; route_by_field = "f"; }',
    ):
        child = rig.millrace("check", config(rig, f"transforms = ({transform});"), status=2)
        assert "routes record by record" in child.stderr
    rig.millrace("check", config(rig, 'transforms = ({ plugin = "extract-new-record-state"; });'))
    weak = rig.config('ledger = "keepermap"; delivery = "at-least-once";')
    assert "is for exactly-once" in rig.millrace("check", weak, status=2).stderr


def test_two_pipelines_may_not_share_a_key(rig: Rig) -> None:
    rig.create_topic()
    first = config(rig)
    with open(first) as file:
        second = rig.write("second.conf", file.read().replace('name = "', 'name = "second-'))
    await_log(rig, rig.start("run", first, second), f"keeps the state of {rig.topic} too")


def test_a_state_table_that_cannot_serve_blocks_until_it_is_mended(rig: Rig) -> None:
    rig.create_topic()
    rig.produce_ids(range(5))
    rig.sql("CREATE TABLE connect_state (key String) ENGINE = Memory")
    child = rig.start("run", "--until-end", config(rig))
    await_log(rig, child, "is a Memory, not a KeeperMap")
    child.kill()

    rig.sql("DROP TABLE connect_state")
    leave_state(rig, 0, 3, 1, "DURING")
    child = rig.start("run", "--until-end", config(rig))
    await_log(rig, child, "makes no sense")
    rig.sql(re.search(r"DELETE FROM .*'", child.stderr)[0])
    assert rig.finish(child) == 0
    rig.expect_ids(range(5))


def test_the_server_compares_and_sets_as_the_ledger_assumes(rig: Rig) -> None:
    leave_state(rig, 0, 0, 9, AFTER)
    leave_state(rig, 1, 0, 9, BEFORE)
    before = state(rig)
    with pytest.raises(QueryError, match=r"\(Node exists\)"):
        rig.sql(
            "INSERT INTO connect_state VALUES ('new', 0, 0, ''), ('@topic@-0', 0, 0, '')",
            keeper_map_strict_mode=1,
            async_insert=0,
        )
    with pytest.raises(QueryError, match="Code: 395"):
        rig.sql(
            "ALTER TABLE connect_state UPDATE maxOffset = 5 "
            f"WHERE key IN ('@topic@-0', '@topic@-1') AND throwIf(state != '{AFTER}') = 0",
            keeper_map_strict_mode=1,
        )
    assert state(rig) == before
