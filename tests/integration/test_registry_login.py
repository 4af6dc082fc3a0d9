# SPDX-License-Identifier: Apache-2.0
"""Logging in to a schema registry, TLS, and keeping secrets out of the log."""

import json
import ssl
import subprocess
from contextlib import closing
from urllib.parse import parse_qsl

import pytest

from lab import DEAD_LETTERS, Registry, Rig
from lab.registry import basic
from lab.web import Exchange, Server

SECRET = "hunter2hunter2"
OAUTH = 'registry_oauth_client_id = "mill race"; registry_oauth_client_secret = "%s";'


def prepare(rig: Rig, registry: Registry, count: int = 1) -> None:
    """Messages with a schema each."""
    rig.create_table()
    rig.create_topic()
    schemas = [registry.register(str(n), "{}", "JSON") for n in range(count)]
    rig.produce(schema.prefix + b'{"id":%d}' % n for n, schema in enumerate(schemas))


def config(rig: Rig, url: str, options: str) -> str:
    return rig.config(DEAD_LETTERS, value=f'plugin = "json-schema"; registry = "{url}"; {options}')


def expect_success(rig: Rig, url: str, options: str = "", count: int = 1) -> None:
    child = rig.millrace("run", "--until-end", config(rig, url, options))
    rig.expect_ids(range(count))
    assert "blocked" not in child.stderr


def expect_block(rig: Rig, url: str, options: str, complaint: str) -> None:
    child = rig.start("run", "--until-end", config(rig, url, options))
    rig.wait_until("it is blocked", lambda: "blocked until" in child.stderr)
    rig.stop(child)
    assert complaint in child.stderr
    assert SECRET not in child.stderr + child.stdout
    assert not rig.dead_letters()
    assert rig.count() == 0


@pytest.mark.parametrize(
    ("login", "options", "authorization"),
    [
        ("", f'registry_user="a"; registry_password="{SECRET}:@";', basic(f"a:{SECRET}:@")),
        (f"a%40b:{SECRET},%2F@", "", basic(f"a@b:{SECRET},/")),
        ("a:b@", f'registry_token = "{SECRET}";', f"Bearer {SECRET}"),
        ("", f'registry_headers = "Authorization=Key {SECRET}";', f"Key {SECRET}"),
    ],
    ids=["options", "url", "token", "header"],
)
def test_logins(rig: Rig, login: str, options: str, authorization: str):
    def echo(exchange: Exchange) -> bool:
        exchange.reply(401, json.dumps({"message": f"{SECRET} is wrong"}).encode())
        return True

    prepare(rig, rig.registry)
    url = rig.registry.url.replace("//", f"//{login}")
    rig.registry.intercept = echo
    expect_block(rig, url, options, "refuses the login (HTTP 401)")
    rig.registry.intercept = None
    rig.registry.authorization = authorization
    expect_success(rig, url, options)


def test_a_redirect_is_not_followed(rig: Rig):
    elsewhere = rig.enter_context(closing(Registry()))

    def redirect(exchange: Exchange) -> bool:
        exchange.reply(307, b"", [("Location", f"{elsewhere.url}/{SECRET}")])
        return True

    prepare(rig, rig.registry)
    rig.registry.intercept = redirect
    expect_block(rig, rig.registry.url, f'registry_token = "{SECRET}";', "redirect")
    assert not elsewhere.requests


class Issuer(Server):
    """An OAuth server. The registry takes only its latest token."""

    def __init__(self, registry: Registry, life: object) -> None:
        self.registry, self.life = registry, life
        self.forms: list[dict[str, str]] = []
        registry.authorization = "none yet"
        super().__init__(self._issue)
        self.options = f'registry_oauth_url = "{self.url}/token?key={SECRET}";'

    def _issue(self, exchange: Exchange) -> None:
        self.forms.append(dict(parse_qsl(exchange.read_body().decode())))
        token = f"token-{len(self.forms)}"
        if exchange.headers["Authorization"] == basic(f"mill%20race:{SECRET}%2B"):
            self.registry.authorization = f"Bearer {token}"
            status, answer = 200, {"access_token": token, "expires_in": self.life}
        else:
            status, answer = 401, {"error": "invalid_client", "error_description": SECRET}
        exchange.reply(status, json.dumps(answer).encode())


@pytest.mark.parametrize(("life", "tokens"), [(3600, 2), ("0", 5)])
def test_oauth_tokens_are_reused_and_renewed(rig: Rig, life: object, tokens: int):
    def revoke_once(_: Exchange) -> bool:
        if life == 3600 and len(rig.registry.requests) == 3:
            rig.registry.authorization = "revoked"
        return False

    prepare(rig, rig.registry, 5)
    rig.registry.intercept = revoke_once
    issuer = rig.enter_context(closing(Issuer(rig.registry, life)))
    options = issuer.options + OAUTH % f"{SECRET}+" + 'registry_oauth_scope = "read&a b";'
    expect_success(rig, rig.registry.url, options, 5)
    assert issuer.forms == [{"grant_type": "client_credentials", "scope": "read&a b"}] * tokens


def test_a_refused_oauth_client_blocks(rig: Rig):
    prepare(rig, rig.registry)
    issuer = rig.enter_context(closing(Issuer(rig.registry, 60)))
    expect_block(rig, rig.registry.url, issuer.options + OAUTH % SECRET, "invalid_client")
    assert not rig.registry.requests


TRUST = 'registry_ca_file = "@directory@/server.pem";'
IDENTITY = (
    'registry_certificate_file = "@directory@/client.pem";'
    'registry_key_file = "@directory@/client.key";'
)
UNLOCK = f'registry_key_password = "{SECRET}";'


@pytest.mark.parametrize(
    ("host", "options", "complaint"),
    [
        ("127.0.0.1", TRUST + IDENTITY + UNLOCK, ""),
        ("127.0.0.1", IDENTITY + UNLOCK, "registry_ca_file"),
        ("localhost", TRUST + IDENTITY + UNLOCK, "use the host name"),
        ("127.0.0.1", TRUST, "registry_certificate_file"),
        ("127.0.0.1", TRUST + IDENTITY, "registry_key_password"),
    ],
    ids=["mutual", "untrusted", "wrong-name", "no-certificate", "locked-key"],
)
def test_tls(rig: Rig, host: str, options: str, complaint: str):
    for name in ("server", "client"):
        command = (
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name} "
            f"-addext subjectAltName=IP:127.0.0.1 -passout pass:{SECRET} "
            f"-keyout {name}.key -out {name}.pem"
        )
        subprocess.run(command.split(), cwd=rig.directory, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(rig.directory / "server.pem", rig.directory / "server.key", SECRET)
    tls.load_verify_locations(rig.directory / "client.pem")
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.maximum_version = ssl.TLSVersion.TLSv1_2  # in 1.3, the alert races with a reset
    registry = rig.enter_context(closing(Registry(tls=tls)))
    prepare(rig, registry)
    url = registry.url.replace("127.0.0.1", host)
    if complaint:
        expect_block(rig, url, options, complaint)
        assert not registry.requests
    else:
        expect_success(rig, url, options)


def test_wrong_options_are_refused_offline(rig: Rig):
    url = "http://127.0.0.1:1"
    cases = [
        (f"a:{SECRET}@127.0.0.1:1", "", "not an http or https URL"),
        (f"ftp://a:{SECRET}@127.0.0.1", "", "not an http or https URL"),
        (f"http://127.0.0.1:1/{SECRET}@127.0.0.1", "", "percent-encode"),
        (f"{url}?token={SECRET}", "", "base URL alone"),
        (",".join([url] * 17), "", "more than 16"),
        (url, f'registry_password = "{SECRET}";', "without registry_user"),
        (url, f'registry_user = "a:{SECRET}";', "has a colon"),
        (url, f'registry_user = "a"; registry_token = "{SECRET}";', "more than one login"),
        (url, f'registry_token = "{SECRET}\\r\\nX: y";', "line break"),
        (url, f'registry_headers = "a b={SECRET}";', "not an HTTP header"),
        (url, f'registry_oauth_url = "{url}";', "without registry_oauth_client_id"),
        (url, 'registry_ca_file = "@directory@/none.pem";', "No such file"),
        (url, f'registry_certificate_file = "-----BEGIN {SECRET}";', "path of a PEM file"),
    ]
    for registry, options, complaint in cases:
        child = rig.millrace("check", config(rig, registry, options), status=2)
        assert complaint in child.stderr
        assert SECRET not in child.stderr
