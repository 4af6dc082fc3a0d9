# SPDX-License-Identifier: Apache-2.0
"""Kafka with TLS, SASL and ACLs, on a real broker."""

import re
import socket
import socketserver
import subprocess
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest
from guarded import LISTEN, Daemon, expect_no_secret, table_in

from lab import DEAD_LETTERS, EXACTLY_ONCE, WINDOW, Rig
from lab.authority import SECRET
from lab.rig import QUICK_REBALANCES
from lab.secured import PLAIN_USER, Issuer, SecuredKafka

IDS = range(10)
REFUSED_ID = 1000
ACLS = table_in("security.md", "ACLs")

TRUST = "ssl.ca.location=@keys@/trusted/ca.pem"
TLS = ["security.protocol=ssl", TRUST]
SASL = ["security.protocol=sasl_ssl", TRUST]
PKCS12 = [*TLS, "ssl.keystore.location=@keys@/trusted/client.p12"]
OIDC = [
    *SASL,
    "sasl.mechanism=OAUTHBEARER",
    "sasl.oauthbearer.method=oidc",
    f"sasl.oauthbearer.token.endpoint.url=@issuer@/token?key={SECRET}",
    "sasl.oauthbearer.client.id=@name@",
    f"sasl.oauthbearer.client.secret={SECRET}",
    "sasl.oauthbearer.scope=read write",
    "sasl.oauthbearer.extensions=cluster=one, pool=a-b",
    "https.ca.location=@keys@/trusted/ca.pem",
]


def pem(authority: str = "trusted", password: str = SECRET) -> list[str]:
    return [
        *TLS,
        f"ssl.certificate.location=@keys@/{authority}/client.pem",
        f"ssl.key.location=@keys@/{authority}/client-locked.key",
        f"ssl.key.password={password}",
    ]


def login(mechanism: str, user: str = "@name@", password: str = SECRET) -> list[str]:
    return [f"sasl.mechanism={mechanism}", f"sasl.username={user}", f"sasl.password={password}"]


SCRAM = [*SASL, *login("SCRAM-SHA-256")]


def excuse_keystore(monkeypatch: pytest.MonkeyPatch, properties: Sequence[str]) -> None:
    """librdkafka 2.0 leaks the key and certificate that it hands to PKCS12_parse."""
    if PKCS12[-1] in properties:
        monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")


@pytest.fixture(scope="session")
def broker() -> SecuredKafka:
    return SecuredKafka()


@pytest.fixture
def issuer(rig: Rig, broker: SecuredKafka) -> Iterator[Issuer]:
    with broker.issuer(rig.name) as running:
        rig.placeholders["issuer"] = running.url
        yield running


@pytest.fixture(autouse=True)
def _prepare(rig: Rig, broker: SecuredKafka) -> None:
    """The user `rig.name` has a password, and no rights yet."""
    rig.kafka = broker
    rig.placeholders["keys"] = str(broker.home)
    broker.set_password(rig.name, SECRET)
    rig.create_table(f"id Int64, CONSTRAINT c CHECK id != {REFUSED_ID}", WINDOW)
    rig.create_topic(config={"max.message.bytes": "5000000"})
    rig.produce_ids(IDS)


def allow(rig: Rig, acls: Sequence[Sequence[str]] = ACLS, user: str = "") -> None:
    resources = {
        "Each topic": ("topic", rig.topic),
        "The group": ("group", rig.group),
        "The dead-letter topic": ("topic", rig.dead_letter_topic),
    }
    for _, operation, resource, _ in acls:
        rig.kafka.allow(user or rig.name, operation, *resources[resource])


def config(rig: Rig, listener: str, properties: Sequence[str], errors: str = DEAD_LETTERS) -> str:
    rig.placeholders["brokers"] = rig.kafka.addresses.get(listener, listener)
    return rig.config(EXACTLY_ONCE, errors, properties=[*QUICK_REBALANCES, *properties], top=LISTEN)


def expect_resumed(rig: Rig, daemon: Daemon, committed: int = len(IDS)) -> None:
    rig.wait_until("it has committed", lambda: rig.committed() == committed)
    daemon.expect_ready()
    daemon.stop()
    rig.expect_ids(IDS)


@pytest.mark.parametrize(
    ("listener", "properties", "user"),
    [
        ("TLS", TLS, "ANONYMOUS"),
        ("MUTUAL", pem(), "CN=client"),
        ("MUTUAL", [*PKCS12, f"ssl.keystore.password={SECRET}"], "CN=client"),
        ("SASL", [*SASL, *login("PLAIN", PLAIN_USER)], PLAIN_USER),
        ("SASL", SCRAM, ""),
        ("SASL", [*SASL, *login("SCRAM-SHA-512")], ""),
        ("SASL", OIDC, ""),
    ],
    ids=["tls", "pem", "pkcs12", "plain", "scram-256", "scram-512", "oidc"],
)
def test_every_client_logs_in(
    rig: Rig,
    issuer: Issuer,
    monkeypatch: pytest.MonkeyPatch,
    listener: str,
    properties: list[str],
    user: str,
):
    """A row that the server refuses takes the re-reader, and then the producer."""
    excuse_keystore(monkeypatch, properties)
    rig.kafka.set_password(rig.name, SECRET, "SCRAM-SHA-512")
    allow(rig, user=user)
    rig.produce_ids([REFUSED_ID])
    file = config(rig, listener, [*properties, "debug=security,conf,broker,protocol"])
    rig.millrace("run", "--until-end", "--log-level", "debug", file)
    rig.expect_ids(IDS)
    assert [letter.value for letter in rig.dead_letters()] == [b'{"id":%d}' % REFUSED_ID]

    assert re.search(r"\b11\b", rig.millrace("offsets", file, "show").stdout)
    rig.millrace("offsets", file, "reset", "--to", "3", "--execute")
    assert rig.committed() == 3
    expect_no_secret(rig, *issuer.tokens)
    if properties == OIDC:
        assert issuer.forms[0] == {"grant_type": "client_credentials", "scope": "read write"}


@pytest.mark.parametrize(
    ("listener", "properties", "words"),
    [
        ("TLS", TLS[:1], ["certificate verify failed", "ssl.ca.location"]),
        ("localhost", TLS, ["certificate verify failed", "host name"]),
        ("TLS", [], ["Disconnected", "set security.protocol"]),
        ("PLAINTEXT", TLS, ["SSL handshake", "security.protocol"]),
        ("SASL", TLS, ["SASL", "set security.protocol"]),
        ("TLS", SCRAM, ["SASL", "has no SASL"]),
        ("MUTUAL", TLS, ["alert", "give a client certificate"]),
        ("MUTUAL", pem("foreign"), ["alert", "that the broker trusts"]),
        ("SASL", [*SASL, *login("PLAIN", PLAIN_USER, f"{SECRET}x")], ["Invalid", "sasl.password"]),
        (
            "BRIEF",
            ["security.protocol=sasl_plaintext", *login("PLAIN")],
            ["SCRAM-SHA-256", "set sasl.mechanism"],
        ),
        ("SASL", OIDC[:-1], ["OAuth server", "set https.ca.location"]),
    ],
    ids=[
        "unknown-authority",
        "wrong-host",
        "tls-expected",
        "tls-unexpected",
        "sasl-expected",
        "sasl-unexpected",
        "no-certificate",
        "foreign-certificate",
        "wrong-password",
        "wrong-mechanism",
        "unknown-issuer",
    ],
)
@pytest.mark.usefixtures("issuer")
def test_a_refusal_blocks_with_its_remedy(
    rig: Rig, listener: str, properties: list[str], words: list[str]
):
    if listener == "localhost":
        listener = rig.kafka.addresses["TLS"].replace("127.0.0.1", listener)
    daemon = Daemon(rig, config(rig, listener, properties))
    if "set security.protocol" in words and not old_librdkafka():
        rig.wait_until("it advises", lambda: "set security.protocol" in daemon.child.stderr)
    else:
        daemon.expect_blocked(*words)
    daemon.stop()


def old_librdkafka() -> bool:
    """Before 2.2. Recent ones do not tell why a listener hung up."""
    version = subprocess.check_output(["pkg-config", "--modversion", "rdkafka"], text=True)
    return version.startswith(("2.0.", "2.1."))


def test_verification_can_be_turned_off(rig: Rig):
    file = config(rig, "TLS", [TLS[0], "enable.ssl.certificate.verification=false"])
    assert rig.millrace("run", "--until-end", file).stderr.count("turns verification off") == 1
    rig.expect_ids(IDS)


def test_a_key_that_cannot_be_used_stops_it_at_the_start(rig: Rig, monkeypatch: pytest.MonkeyPatch):
    cases = [
        (pem(password=f"{SECRET}x"), "ssl.key.location"),
        ([*PKCS12, f"ssl.keystore.password={SECRET}x"], "PKCS#12"),
    ]
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # see create_handle in client.c
    for properties, cause in cases:
        log = rig.millrace("run", "--until-end", config(rig, "MUTUAL", properties), status=1).stderr
        assert re.search(f"{cause}.*files and passwords", log)
    log = rig.millrace("check", config(rig, "MUTUAL", pem("absent")), status=2).stderr
    assert "ssl.certificate.location cannot be read" in log
    expect_no_secret(rig)


def test_it_resumes_once_the_password_is_right(rig: Rig):
    allow(rig)
    rig.kafka.set_password(rig.name, "another")
    file = config(rig, "SASL", SCRAM)
    command = rig.start("offsets", file, "show")
    daemon = Daemon(rig, file)
    daemon.expect_blocked("invalid credentials", "correct sasl.username and sasl.password")
    assert rig.finish(command) == 1
    assert "correct sasl.username" in command.stderr
    rig.kafka.set_password(rig.name, SECRET)
    expect_resumed(rig, daemon)


@pytest.mark.parametrize("bad", [f'{{"id":{REFUSED_ID}}}', "{"], ids=["re-reader", "producer"])
def test_a_later_client_that_is_refused_blocks_too(rig: Rig, bad: str):
    """The member's connections outlive the change of password."""
    allow(rig)
    daemon = Daemon(rig, config(rig, "SASL", SCRAM))
    rig.wait_until("it has committed", lambda: rig.committed() == len(IDS))
    rig.kafka.set_password(rig.name, "another")
    rig.produce([bad])
    daemon.expect_blocked("correct sasl.username and sasl.password")
    rig.kafka.set_password(rig.name, SECRET)
    expect_resumed(rig, daemon, len(IDS) + 1)
    assert len(rig.dead_letters()) == 1


def test_a_login_that_is_cut_off_does_not_block(rig: Rig):
    host, port = rig.kafka.addresses["BRIEF"].split(":")

    class Relay(socketserver.StreamRequestHandler):
        """Passes on the request for versions and the choice of mechanism, but not the login."""

        def handle(self) -> None:
            with socket.create_connection((host, int(port))) as link, link.makefile("rwb") as far:
                for reader, writer in [(self.rfile, far), (far, self.wfile)] * 2:
                    if not (size := reader.read(4)):
                        return
                    writer.write(size + reader.read(int.from_bytes(size)))
                    writer.flush()
            self.rfile.read(4)

    relay = rig.enter_context(socketserver.TCPServer(("127.0.0.1", 0), Relay))
    threading.Thread(target=relay.serve_forever, args=(0.1,), daemon=True).start()
    rig.callback(relay.shutdown)
    properties = ["security.protocol=sasl_plaintext", *login("SCRAM-SHA-256")]
    daemon = Daemon(rig, config(rig, f"127.0.0.1:{relay.server_address[1]}", properties))
    rig.wait_until("it retries", lambda: re.search("retrying.*SASL auth", daemon.child.stderr))
    daemon.stop()
    assert "blocked" not in daemon.child.stderr


def test_it_resumes_once_the_issuer_knows_the_client(rig: Rig, issuer: Issuer):
    allow(rig)
    issuer.secret = "another"
    daemon = Daemon(rig, config(rig, "SASL", OIDC))
    daemon.expect_blocked("invalid_client", "id, secret and scope")
    issuer.secret = SECRET
    expect_resumed(rig, daemon)


def test_an_issuer_that_is_down_does_not_block(rig: Rig, issuer: Issuer):
    issuer.down = True
    daemon = Daemon(rig, config(rig, "SASL", OIDC))
    rig.wait_until("it retries", lambda: re.search("retrying.*HTTP 503", daemon.child.stderr))
    daemon.stop()
    assert "blocked" not in daemon.child.stderr


def test_a_token_that_the_broker_refuses_is_replaced_in_time(rig: Rig, issuer: Issuer):
    allow(rig)
    issuer.audience, issuer.life = "another", 2
    daemon = Daemon(rig, config(rig, "SASL", OIDC))
    daemon.expect_blocked("invalid_token", "issuer, audience and scope")
    issuer.audience, issuer.life = "kafka", 3600
    expect_resumed(rig, daemon)
    expect_no_secret(rig, *issuer.tokens)


def test_waking_the_fetchers_leaves_the_login_intact(rig: Rig):
    """Before librdkafka 2.2 that sets the credentials anew, here while connections log in."""
    allow(rig)
    properties = [
        "security.protocol=sasl_plaintext",
        *login("SCRAM-SHA-256"),
        "debug=queue,security",
    ]
    file = Path(config(rig, "BRIEF", properties))
    file.write_text(f'memory = "32MiB"; {file.read_text()}')
    daemon = Daemon(rig, str(file), "--log-level", "debug")
    wakes_wanted = 3 if old_librdkafka() else 0
    total = len(IDS)

    def woken_and_reconnected() -> bool:
        """Each burst is more than may be fetched ahead."""
        nonlocal total
        if rig.committed() == total:
            rig.produce(f'{{"id":{n}{" " * 100000}}}' for n in range(-total - 60, -total))
            total += 60
        log = daemon.child.stderr
        return (
            log.count("Authenticated as") >= 6 and log.count("credentials updated") >= wakes_wanted
        )

    rig.wait_until("it has woken the fetchers and logged in again", woken_and_reconnected)
    rig.wait_until("it has committed", lambda: rig.committed() == total)
    daemon.stop()
    rig.expect_ids([*IDS, *range(-total, -len(IDS))])
    assert "blocked" not in daemon.child.stderr


def test_reading_needs_only_the_acls_that_are_always_needed(rig: Rig):
    allow(rig, [acl for acl in ACLS if acl[0] == "Always"])
    rig.millrace("run", "--until-end", config(rig, "SASL", SCRAM, errors=""))
    rig.expect_ids(IDS)


def test_a_dead_letter_topic_that_exists_needs_only_write(rig: Rig):
    allow(rig, [acl for acl in ACLS if acl[0] in ("Always", "Dead letters")])
    rig.kafka.create_topic(rig.dead_letter_topic)
    rig.produce(["{"])
    rig.millrace("run", "--until-end", config(rig, "SASL", SCRAM))
    assert len(rig.dead_letters()) == 1


@pytest.mark.parametrize("missing", ACLS, ids=lambda acl: f"{acl[1]}-{acl[2].split()[-1]}")
def test_each_acl_is_needed(rig: Rig, missing: list[str]):
    allow(rig, [acl for acl in ACLS if acl != missing])
    rig.produce(["{"])
    daemon = Daemon(rig, config(rig, "SASL", SCRAM))
    blocks = missing[3].startswith("Blocked")
    if blocks:
        kind = missing[2].split()[-1]
        daemon.expect_blocked("allow this user", missing[1], f"on the {kind}")
        allow(rig, [missing])
    expect_resumed(rig, daemon, len(IDS) + 1)
    assert len(rig.dead_letters()) == 1
    assert (rig.kafka.message_limit(rig.dead_letter_topic) > 5000000) == blocks


def test_dead_letters_are_replayed_with_two_more_acls(rig: Rig):
    allow(rig)
    rig.produce_ids([REFUSED_ID])
    file = config(rig, "SASL", SCRAM)
    rig.millrace("run", "--until-end", file)
    rig.sql("ALTER TABLE @table@ DROP CONSTRAINT c")
    rig.kafka.allow(rig.name, "Read", "topic", rig.dead_letter_topic)
    assert "Read on the group" in rig.millrace("dead-letters", file, "list", status=1).stderr
    rig.kafka.allow(rig.name, "Read", "group", f"{rig.group}.replay.{rig.name}")
    rig.millrace("dead-letters", file, "replay")
    rig.expect_ids([*IDS, REFUSED_ID])


def test_logins_that_cannot_work_are_refused_offline(rig: Rig):
    rig.placeholders["issuer"] = "https://127.0.0.1:1"

    def oidc(without: str, *more: str) -> list[str]:
        return [one for one in OIDC if without not in one] + list(more)

    cases = [
        (SCRAM[:-1], "set sasl.username and sasl.password"),
        ([one for one in SCRAM if "mechanism" not in one], "set sasl.mechanism"),
        ([*SASL, "sasl.mechanism=OAUTHBEARER"], "no source of tokens"),
        (oidc("client.secret"), "lacks sasl.oauthbearer.client.secret"),
        (oidc("security.protocol"), "would not be used"),
        (oidc("endpoint", f"sasl.oauthbearer.token.endpoint.url={SECRET}"), "not an http"),
        (oidc("extensions", f"sasl.oauthbearer.extensions=a=b,{SECRET}"), "malformed"),
        ([f"ssl.key.location=-----BEGIN {SECRET}"], "holds PEM text"),
    ]
    for properties, complaint in cases:
        assert complaint in rig.millrace("check", config(rig, "SASL", properties), status=2).stderr
    expect_no_secret(rig)
