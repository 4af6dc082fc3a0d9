# SPDX-License-Identifier: Apache-2.0
"""The ClickHouse sink on the wire: logins, failover, and replies that are no success."""

from collections.abc import Callable

import pytest

from lab import DEAD_LETTERS, EXACTLY_ONCE, WINDOW, ClickHouseServer, Fault, FaultProxy, Rig
from lab.web import Exchange

IDS = range(10)
ONE_BATCH = 'buffer = { time = "1m"; };'  # inserts are counted, so no stall may seal one early


class Gateway(FaultProxy):
    """Notes every insert, and lets `intercept` answer one by returning True."""

    def __init__(self, rig: Rig, intercept: Callable[[Exchange], bool] = lambda _: False) -> None:
        super().__init__(rig.clickhouse.url)
        self.inserts: list[dict[str, str]] = []
        self.clients: set[int] = set()
        self._intercept = intercept
        rig.callback(self.close)

    def _serve(self, exchange: Exchange) -> None:
        self.clients.add(exchange.client_address[1])
        if "insert_deduplication_token" in exchange.parameters:
            self.inserts.append(exchange.parameters)
            if self._intercept(exchange):
                return
        super()._serve(exchange)


def prepare(rig: Rig) -> None:
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.produce_ids(IDS)


def test_inserts_name_their_token_and_share_a_connection(rig: Rig):
    prepare(rig)
    gateway = Gateway(rig)
    buffer = 'buffer = { rows = 2; time = "1m"; };'
    sink = 'settings = ["max_threads=1"];'
    file = rig.config(EXACTLY_ONCE, buffer, url=gateway.url, sink=sink)
    rig.millrace("run", "--until-end", file)
    assert len({insert["insert_deduplication_token"] for insert in gateway.inserts}) == 5
    assert len(gateway.clients) == 1
    for insert in gateway.inserts:
        batch, table = insert["insert_deduplication_token"].split(":")
        assert table == rig.table
        assert batch in insert["query_id"]
        assert batch in insert["log_comment"]
        assert (insert["max_threads"], insert["async_insert"]) == ("1", "0")


@pytest.mark.threads
def test_only_a_whole_and_empty_200_is_a_success(rig: Rig):
    """None of these is forwarded, so to believe one is to lose the batch."""
    ok = b"HTTP/1.1 200 OK\r\n"
    exception = b"Code: 241. DB::Exception: Memory limit exceeded.\n"
    replies = [
        ok + b"X-ClickHouse-Progress: {}\r\n",
        ok + b"Transfer-Encoding: chunked\r\n\r\n",
        ok + b"Content-Length: %d\r\n\r\n%s" % (len(exception), exception),
        ok + b"x-clickhouse-exception-code: 209\r\nContent-Length: 0\r\n\r\n",
        b"HTTP/1.1 307 Moved\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n",
    ]

    def answer(exchange: Exchange) -> bool:
        if not replies:
            return False
        exchange.read_body()
        exchange.wfile.write(replies.pop())
        exchange.close_connection = True
        return True

    prepare(rig)
    gateway = Gateway(rig, answer)
    file = rig.config(EXACTLY_ONCE, DEAD_LETTERS, ONE_BATCH, url=gateway.url)
    assert "redirects are not followed" in rig.millrace("run", "--until-end", file).stderr
    rig.expect_ids(IDS)
    assert len({insert["query_id"] for insert in gateway.inserts}) == 6


def test_libcurl_never_repeats_an_insert_by_itself(rig: Rig):
    """It would on a reused connection, and the core would not hear of the unknown outcome."""
    prepare(rig)
    gateway = Gateway(rig)
    gateway.inject(Fault("lose-reply", rig.table, times=2))
    run = rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, ONE_BATCH, url=gateway.url))
    assert "closed without a reply" in run.stderr
    assert len({insert["query_id"] for insert in gateway.inserts}) == len(gateway.inserts) == 3
    rig.expect_ids(IDS)


def test_a_setting_that_an_older_server_lacks_is_left_out(rig: Rig):
    def refuse(exchange: Exchange) -> bool:
        if "use_strict_insert_block_limits" not in exchange.parameters:
            return False
        exchange.read_body()
        text = (
            b"Code: 115. DB::Exception: Setting use_strict_insert_block_limits is neither a builtin"
            b" setting nor started with the prefix: Maybe you meant ['insert_deduplicate']\n"
        )
        exchange.reply(404, text, [("X-ClickHouse-Exception-Code", "115")])
        return True

    prepare(rig)
    gateway = Gateway(rig, refuse)
    rig.millrace("run", "--until-end", rig.config(EXACTLY_ONCE, ONE_BATCH, url=gateway.url))
    rig.expect_ids(IDS)
    first, second = gateway.inserts
    assert first.keys() - second.keys() == {"use_strict_insert_block_limits"}


@pytest.mark.threads
def test_failover_passes_a_server_that_is_down_and_one_that_is_silent(rig: Rig):
    prepare(rig)
    down, silent, sound = Gateway(rig), Gateway(rig), Gateway(rig)
    down.down = True
    fault = silent.inject(Fault("hold-reply", rig.table))
    urls = [down.url, silent.url, sound.url]
    file = rig.config(EXACTLY_ONCE, ONE_BATCH, url=urls, sink='insert_timeout = "2s";')
    rig.millrace("run", "--until-end", file)
    rig.expect_ids(IDS)
    assert down.requests > 0
    # A busy server may take the two seconds as well, and be sent the batch again.
    assert set(fault.tokens) == set(sound.tokens) != set()


def test_asynchronous_inserts_are_honoured_only_where_safe(rig: Rig):
    prepare(rig)
    gateway = Gateway(rig)
    sink = 'settings = ["async_insert=1", "wait_for_async_insert=1"];'
    file = rig.config(EXACTLY_ONCE, ONE_BATCH, url=gateway.url, sink=sink)
    gateway.inject(Fault("lose-reply", rig.table))
    rig.millrace("run", "--until-end", file)
    rig.sql("CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT id FROM @table@")
    rig.produce_ids([10])
    assert "synchronously" in rig.millrace("run", "--until-end", file).stderr
    assert [insert["async_insert"] for insert in gateway.inserts] == ["1", "1", "0"]
    rig.expect_ids(range(11))


def test_a_login_in_the_url_is_used_and_never_shown(rig: Rig):
    server = rig.use_own_clickhouse()
    prepare(rig)
    login = f"//{ClickHouseServer.USER}:{ClickHouseServer.PASSWORD}"
    wrong = rig.start("run", rig.config(url=server.url.replace("//", f"{login}x@")))
    rig.wait_until("the login is refused", lambda: "user and password" in wrong.stderr)
    wrong.kill()
    right = rig.millrace(
        "run", "--until-end", rig.config(url=server.url.replace("//", f"{login}@"))
    )
    rig.expect_ids(IDS)
    assert ClickHouseServer.PASSWORD not in wrong.stderr + right.stderr + right.stdout
