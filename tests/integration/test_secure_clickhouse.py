# SPDX-License-Identifier: Apache-2.0
"""ClickHouse behind TLS and proxies. nginx ends TLS, since the lab's server has none."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from guarded import LISTEN, Daemon, expect_no_secret

from lab import DEAD_LETTERS, EXACTLY_ONCE, WINDOW, Rig, free_port
from lab.authority import SECRET, Authority
from lab.gateways import PROXY_USER, HttpProxy, Nginx, SocksProxy

IDS = range(10)
TRUST = 'ca_file = "@keys@/ca.pem";'
PEM = 'certificate_file = "@keys@/client.pem"; key_file = "@keys@/client-locked.key";'
PKCS12 = 'certificate_file = "@keys@/client.p12";'
UNLOCK = f'key_password = "{SECRET}";'
# Each is a virtual server. The names lead nowhere: they are only ever sent as SNI.
NAMED, MUTUAL, EXPIRED = (
    f'{TRUST} tls_server_name = "{name}.invalid";' for name in ("named", "mutual", "expired")
)


@pytest.fixture(scope="module")
def keys(tmp_path_factory: pytest.TempPathFactory) -> Path:
    authority = Authority(tmp_path_factory.mktemp("keys") / "trusted")
    authority.issue("server", "IP:127.0.0.1")
    authority.issue("named", "DNS:named.invalid")
    authority.issue("mutual", "DNS:mutual.invalid")
    authority.issue("expired", "DNS:expired.invalid", days=-1)
    authority.issue("client")
    Authority(authority.home.with_name("foreign")).issue("client")
    return authority.home


@pytest.fixture
def nginx(rig: Rig, keys: Path) -> Nginx:
    def server(name: str, more: str = "") -> str:
        files = f"ssl_certificate {keys}/{name}.pem; ssl_certificate_key {keys}/{name}.key;"
        return f"server_name {name}.invalid; {files} {more}"

    demand = f"ssl_verify_client on; ssl_client_certificate {keys}/ca.pem;"
    servers = [server("server"), server("named"), server("expired"), server("mutual", demand)]
    rig.placeholders["keys"] = str(keys)
    rig.create_table(clauses=WINDOW)
    rig.create_topic()
    rig.produce_ids(IDS)
    return rig.enter_context(closing(Nginx(rig.directory / "nginx", rig.clickhouse.url, servers)))


def expect_stored(rig: Rig, url: str, sink: str, env: dict[str, str] | None = None) -> str:
    file = rig.config(EXACTLY_ONCE, url=url, sink=sink)
    log = rig.millrace("run", "--until-end", file, env=env).stderr
    rig.expect_ids(IDS)
    expect_no_secret(rig)
    return log


def start(rig: Rig, url: str, sink: str) -> Daemon:
    return Daemon(rig, rig.config(DEAD_LETTERS, url=url, sink=sink, top=LISTEN))


def expect_refused(rig: Rig, url: str, sink: str, *words: str) -> None:
    daemon = start(rig, url, sink)
    daemon.expect_blocked(*words)
    daemon.stop()
    assert (rig.count(), rig.committed(), rig.dead_letters()) == (0, 0, [])


@pytest.mark.parametrize(
    ("sink", "seen"),
    [
        (TRUST, "- -"),
        (NAMED, "named.invalid -"),
        (MUTUAL + PEM + UNLOCK, "mutual.invalid CN=client"),
        (MUTUAL + PKCS12 + UNLOCK, "mutual.invalid CN=client"),
        ('tls_verify = false; tls_server_name = "other.invalid";', "other.invalid -"),
    ],
    ids=["private-authority", "server-name", "pem", "pkcs12", "unverified"],
)
def test_https(rig: Rig, nginx: Nginx, sink: str, seen: str):
    log = expect_stored(rig, nginx.url, sink)
    assert nginx.clients() == {seen}
    assert log.count("turns verification off") == ("tls_verify" in sink)


def test_what_tls_refuses_blocks_with_its_remedy(rig: Rig, nginx: Nginx):
    cases = [
        (nginx.url, "", "issuer", "set ca_file"),
        (nginx.url, 'tls_server_name = "named.invalid";', "issuer", "set ca_file"),
        (nginx.url, TRUST + 'tls_server_name = "other.invalid";', "other.invalid", "host name"),
        (nginx.url.replace("127.0.0.1", "localhost"), TRUST, "localhost", "use the host name"),
        (nginx.url, EXPIRED, "has expired", "renew"),
        (nginx.url, MUTUAL, "No required SSL certificate", "set certificate_file"),
        (nginx.url, MUTUAL + PEM, "private key", "key_password"),
        (nginx.url, MUTUAL + PKCS12 + f'key_password = "{SECRET}x";', "PKCS12", "key_password"),
        (nginx.url.replace("https", "http"), "", "HTTPS port", "write https://"),
    ]
    for url, sink, *words in cases:
        expect_refused(rig, url, sink + 'proxy = "none";', *words)


def test_it_resumes_when_files_are_replaced(rig: Rig, nginx: Nginx, keys: Path):
    def install(source: Path, *names: str) -> None:
        for name in names:
            shutil.copy(source / name, rig.directory / "next")
            (rig.directory / "next").replace(rig.directory / name)

    install(keys.with_name("foreign"), "ca.pem", "client.p12")
    rig.placeholders["keys"] = str(rig.directory)
    daemon = start(rig, nginx.url, MUTUAL + PKCS12 + UNLOCK)
    daemon.expect_blocked("set ca_file")
    install(keys, "ca.pem")
    daemon.expect_blocked("set certificate_file")
    install(keys, "client.p12")
    rig.wait_until("it has stored", lambda: rig.count() == len(IDS))
    daemon.expect_ready()
    daemon.stop()
    rig.expect_ids(IDS)


def through(scheme: str, port: int, password: str = SECRET) -> str:
    return f'proxy = "{scheme}://{PROXY_USER}:{password}@127.0.0.1:{port}";'


@pytest.mark.parametrize("secure", [False, True], ids=["http", "https"])
@pytest.mark.parametrize("scheme", ["http", "socks5h"])
def test_proxies(rig: Rig, nginx: Nginx, scheme: str, secure: bool):
    home = rig.directory / "proxy"
    proxy = HttpProxy(home, nginx.port) if scheme == "http" else SocksProxy(home)
    rig.callback(proxy.close)
    url, sink = (nginx.url, MUTUAL + PEM + UNLOCK) if secure else (rig.clickhouse.url, "")
    # The lab sets $no_proxy, so this also shows that the option comes first.
    expect_refused(rig, url, sink + through(scheme, proxy.port, f"{SECRET}x"), "proxy", "login")
    assert "retrying" not in expect_stored(rig, url, sink + through(scheme, proxy.port))


def test_a_proxy_over_tls(rig: Rig, nginx: Nginx):
    """nginx passes on a request for any URL."""
    url, sink = f"http://127.0.0.1:{free_port()}", through("https", nginx.port)
    expect_refused(rig, url, sink, "set ca_file")
    expect_stored(rig, url, sink + TRUST)


def test_a_forbidden_tunnel_blocks_and_an_absent_proxy_does_not(rig: Rig, nginx: Nginx):
    proxy = rig.enter_context(closing(HttpProxy(rig.directory / "proxy", free_port())))
    sink = TRUST + through("http", proxy.port)
    expect_refused(rig, nginx.url, sink, "403", "allows this host and port")
    proxy.close()
    daemon = start(rig, nginx.url, sink)
    rig.wait_until("it retries", lambda: "retrying" in daemon.child.stderr)
    daemon.stop()
    assert "blocked" not in daemon.child.stderr
    assert "the proxy does not answer" in daemon.child.stderr


def test_the_environments_proxy(rig: Rig, nginx: Nginx):
    broken = {"https_proxy": f"http://a:{SECRET}/@127.0.0.1:{free_port()}", "no_proxy": ""}
    child = rig.start("run", rig.config(url=nginx.url, sink=TRUST), env=broken)
    rig.wait_until("it is refused", lambda: "environment's https_proxy" in child.stderr)
    rig.stop(child)

    def check(no_proxy: str, **config: str) -> str:
        env = {"http_proxy": f"http://a:{SECRET}@127.0.0.1:{free_port()}", "no_proxy": no_proxy}
        return rig.millrace("check", "--online", rig.config(**config), env=env, status=1).stdout

    absent = f"http://localhost:{free_port()}"
    registry = f'plugin = "avro"; registry = "{absent}";'
    assert "environment's http_proxy" in check("host,0.0.1.0")
    assert "environment's http_proxy" in check("127.0.0.1", value=registry)
    assert "proxy" not in check("a.invalid, .LOCALHOST", url=absent)
    expect_stored(rig, nginx.url, TRUST + 'proxy = "none";', broken)


def test_wrong_options_are_refused_offline(rig: Rig, keys: Path):
    rig.placeholders["keys"] = str(keys)
    secure, plain = "https://127.0.0.1:1", "http://127.0.0.1:1"
    cases = [
        (plain, NAMED, "has no TLS"),
        (plain, PKCS12, "has no TLS"),
        (secure, 'tls_server_name = "a:443";', "the name alone"),
        (secure, 'tls_server_name = "";', "the name alone"),
        (secure, UNLOCK, "without certificate_file"),
        (secure, PKCS12 + 'key_file = "@keys@/client.key";', "holds its own key"),
        (secure, 'certificate_file = "@keys@/none.pem";', "No such file"),
        (secure, f'certificate_file = "-----BEGIN {SECRET}";', "path of a PEM file"),
        (secure, f'proxy = "a:{SECRET}@127.0.0.1:1";', "not a proxy's URL"),
        (secure, f'proxy = "ftp://a:{SECRET}@127.0.0.1:1";', "not a proxy's URL"),
        (secure, f'proxy = "http://127.0.0.1:1/{SECRET}@127.0.0.1:1";', "percent-encoded"),
        (secure, 'proxy = "http://127.0.0.1";', "HOST:PORT"),
    ]
    for url, sink, complaint in cases:
        assert complaint in rig.millrace("check", rig.config(url=url, sink=sink), status=2).stderr
    expect_no_secret(rig)
