# SPDX-License-Identifier: Apache-2.0
"""What Kafka Connect's files are translated to, seen through `import` and `check`."""

import json
import re
import subprocess

import pytest
from connectors import (
    AVRO,
    PROVIDERS,
    SECURITY,
    SINK,
    TRANSFORMS,
    files,
    imported,
    settings,
    squeezed,
)

from lab import Rig

CONSUMER = "consumer.override."
PLAIN = f"{CONSUMER}security.protocol=SASL_SSL\n{CONSUMER}sasl.mechanism=PLAIN\n"
JAAS = f"{PLAIN}{CONSUMER}sasl.jaas.config={SECURITY}plain.PlainLoginModule required "
HANDLER = "transforms=t\ntransforms.t.type=io.confluent.connect.transforms.TombstoneHandler\n"
REGISTRY = f"value.converter={AVRO}\nvalue.converter.schema.registry.url=https://localhost:1\n"

# A connector's lines, and then parts of the native file.
TRANSLATIONS = [
    ("", 'group = "connect-@name@";', "isolation.level=read_uncommitted", 'quiet = "10ms"'),
    ("tasks.max=3\ntopics\ntopics.regex=a\\..*", "workers = 3;", 'topics_regex = "a\\\\..*";'),
    ("hostname=::1\nport\nssl=TRUE", 'url = "https://[::1]:8443";'),
    (
        "jdbcConnectionProperties=?ssl=true&sslmode=NONE&custom_http_params=a=1,b=2\nport=1",
        ':1"; ',
        "https://",
        "tls_verify = false;",
        '[ "a=1", "b=2" ]',
    ),
    (
        "clickhouseSettings= a = 1 ,broken,socket_timeout=300000,a=2,connection_timeout=5",
        'settings = [ "a=2" ];',
        'insert_timeout = "300000ms";',
        'connect_timeout = "5ms";',
    ),
    ("clickhouseSettings=insert_deduplicate=0", 'delivery = "at-least-once";'),
    ("proxyType=SOCKS\nproxyHost=localhost\nproxyPort=9", 'proxy = "socks5h://localhost:9";'),
    ("proxyType=direct", 'proxy = "none";'),
    ("topic2TableMap=a=`b`, c = d", 'tables = [ "a=b", "c=d" ];'),
    ("dateTimeFormats=a=yyyy-MM-dd;b=MMM d, yyyy", '[ "a=yyyy-MM-dd", "b=MMM d, yyyy" ]'),
    ("enableDbTopicSplit=true\ndbTopicSplitChar=.", 'database_separator = ".";'),
    (
        "exactlyOnce=true\nkeeperOnCluster='{cluster}'\ntolerateStateMismatch=true\nzkDatabase=s",
        'ledger = "keepermap"; state_mismatch = "skip";',
        'state_table = "s"; state_cluster = "{cluster}";',
    ),
    ("bufferCount=500", 'buffer = { rows = 500; time = "10s"; };'),
    ("auto.evolve=true\nclusterName=c", 'evolve_schemaless = "string";', 'evolve_cluster = "c";'),
    ("debeziumCDCEnabled=true", 'debezium = true; debezium_numbering = "connect";'),
    (
        f"{CONSUMER}partition.assignment.strategy=org.apache.kafka.clients.consumer."
        f"CooperativeStickyAssignor, RoundRobinAssignor\n{CONSUMER}max.poll.interval.ms=10\n"
        f"{CONSUMER}fetch.max.wait.ms=9000\n{CONSUMER}group.id=g\n"
        f"{CONSUMER}security.protocol=SSL\n{CONSUMER}ssl.endpoint.identification.algorithm=",
        '"partition.assignment.strategy=range,roundrobin"',
        '"max.poll.interval.ms=6000"',
        '"fetch.wait.max.ms=500"',
        'group = "g";',
        '"ssl.endpoint.identification.algorithm=none"',
    ),
    (
        f"{CONSUMER}connections.max.idle.ms=-1\n{CONSUMER}metadata.max.age.ms=9999999999\n"
        f"{CONSUMER}session.timeout.ms=2147483647\n{CONSUMER}reconnect.backoff.max.ms=50\n"
        f"{CONSUMER}auto.offset.reset=none",
        '"connections.max.idle.ms=0"',
        '"metadata.max.age.ms=86400000"',
        '"session.timeout.ms=3600000"',
        '"reconnect.backoff.ms=50"',
        '"auto.offset.reset=earliest"',
    ),
    (HANDLER + "transforms.t.behavior=ignore", '"filter"; when = { tombstone = true; };'),
    (JAAS + "username=u password='a\\'\\101;';", '"sasl.username=u", "sasl.password=a\'A;"'),
    (
        f"{CONSUMER}security.protocol=SASL_SSL\n{CONSUMER}sasl.mechanism=OAUTHBEARER\n"
        f"{CONSUMER}sasl.oauthbearer.token.endpoint.url=https://localhost:1/token\n"
        f"{CONSUMER}sasl.jaas.config={SECURITY}oauthbearer.OAuthBearerLoginModule required "
        'clientId="i" clientSecret="s" extension_a="1" extension_b="2";',
        '"sasl.oauthbearer.client.secret=s"',
        '"sasl.oauthbearer.extensions=a=1,b=2"',
        '"sasl.oauthbearer.method=oidc"',
    ),
    (
        REGISTRY + "value.converter.basic.auth.credentials.source=SASL_INHERIT\n"
        f'{JAAS} username="u" password="p";',
        'registry_user = "u"; registry_password = "p";',
    ),
    (
        f"transforms=r\ntransforms.r.type={TRANSFORMS}InsertField$Key\n"
        "transforms.r.static.field=f\ntransforms.r.static.value=${nobody:x} $${y}",
        'part = "key";',
        '"$${nobody:x} $$${y}"',
    ),
    (
        "millrace.sink.time_units=[a=s, b=ms]\nmillrace.kafka.fetch.min.bytes=2",
        'time_units = [ "a=s", "b=ms" ];',
        '"fetch.min.bytes=2"',
    ),
]

# A connector's lines, a worker's, and a part of the complaint.
REFUSALS = [
    ("connector.class=io.debezium.Source", "", "does not replace"),
    (f'connector.class="{SINK}"', "", "is in quotes"),
    ("hostname", "", "hostname is missing"),
    ("hostname=https://localhost", "", "leave out the scheme"),
    ("port=80a", "", 'port is "80a"'),
    ("exactlyOnce=yes", "", "write true or false"),
    ("topics.regex=.*", "", "exactly one of topics and topics.regex"),
    ("errors.tolerance=some", "", "errors.tolerance: tolerance cannot be"),
    ("value.converter=com.acme.Converter", "", "has no counterpart"),
    (f"value.converter={AVRO}", "", "set value.converter.schema.registry.url"),
    (HANDLER + "transforms.t.behavior=fail", "", "write ignore or warn"),
    (HANDLER + "transforms.t.predicate=p", "", "cannot have a predicate"),
    ("transforms=a", "", "set transforms.a.type"),
    (f"transforms=a\ntransforms.a.type={TRANSFORMS}Flatten", "", "$Key or $Value"),
    (JAAS + 'password="s3cr3t', "", "a quote is not closed"),
    (f"{CONSUMER}sasl.jaas.config=com.acme.IAMLoginModule required;", "", "ScramLoginModule"),
    (f"{CONSUMER}client.id=x", "connector.client.config.override.policy=None", "does not allow"),
    (f"{CONSUMER}group.id=x", "connector.client.config.override.policy=Principal", "not allow"),
    ("", "listeners=https://127.0.0.1:0", "no TLS here"),
    ("password=${f:@directory@/absent:k}", PROVIDERS, "cannot read the file"),
    (
        "password=${e:HOME}",
        PROVIDERS + "config.providers.e.param.allowlist.pattern=CH_.*",
        "${e:HOME} is not among the variables",
    ),
    (
        f"{CONSUMER}ssl.truststore.location=@directory@/it's.jks",
        "security.protocol=SSL",
        "`keytool -list -rfc -keystore '@directory@/it'\\''s.jks' > ",
    ),
    (PLAIN, "consumer.ssl.keystore.location=@directory@/it's.jks", "keytool -importkeystore"),
]


def test_each_key_has_its_native_form(rig: Rig) -> None:
    for lines, *parts in TRANSLATIONS:
        native = rig.millrace("import", "--with-secrets", *files(rig, lines)).stdout
        for part in parts:
            assert rig.fill(part) in squeezed(native)
        rig.millrace("check", rig.write("imported.conf", native))


def test_a_refusal_has_its_place_and_remedy(rig: Rig) -> None:
    (rig.directory / "it's.jks").write_bytes(b"\xfe\xed\xfe\xed\0\0\0\2")
    for connector, worker, part in REFUSALS:
        log = rig.millrace("check", *files(rig, connector, worker), status=2).stderr
        assert re.search(r"(?m)^\S+\.(json|properties)(:\d+)?: .+; .+", log)
        assert rig.fill(part) in log
        assert "s3cr3t" not in log


def test_stores_matter_only_with_tls(rig: Rig) -> None:
    worker = "ssl.keystore.location=/listener.jks\nconsumer.ssl.truststore.location=/trust.jks"
    log = rig.millrace("check", *files(rig, worker=worker)).stderr
    assert log.count("store.location has no effect") == 2


def test_an_old_key_store_converts_as_the_warning_says(rig: Rig) -> None:
    def shell(command: str) -> None:
        subprocess.run(["sh", "-ec", command], cwd=rig.directory, check=True, capture_output=True)

    shell(
        "openssl req -x509 -newkey ed25519 -nodes -keyout k -out c -subj /CN=x\n"
        "openssl pkcs12 -export -legacy -in c -inkey k -out old.p12 -passout pass:old\n"
        "openssl pkcs12 -export -in c -inkey k -out new.p12 -passout pass:old"
    )
    store = f"{CONSUMER}security.protocol=SSL\n{CONSUMER}ssl.keystore.location=@directory@/"
    assert "RC2" not in rig.millrace("check", *files(rig, store + "new.p12")).stderr
    found = re.search("RC2.*`(.*)`", rig.millrace("check", *files(rig, store + "old.p12")).stderr)
    assert found
    shell(f"{found[1]} -passin pass:old -passout pass:fresh")

    native = imported(rig, f"{store}old.p12.pem\n{CONSUMER}ssl.key.password=fresh").stdout
    assert rig.fill("ssl.key.location=@directory@/old.p12.pem") in native
    shell("openssl pkey -in old.p12.pem -passin pass:fresh; openssl x509 -in old.p12.pem")


def test_pem_on_one_line_gets_its_breaks_back(rig: Rig, monkeypatch: pytest.MonkeyPatch) -> None:
    key, certificate = rig.directory / "key.pem", rig.directory / "certificate.pem"
    request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=a"]
    subprocess.run(["openssl", *request, "-keyout", key, "-out", certificate], check=True)
    line = f"""
        {CONSUMER}security.protocol=SSL
        {CONSUMER}ssl.keystore.key={squeezed(key.read_text())}
        {CONSUMER}ssl.keystore.certificate.chain={squeezed(certificate.read_text())}
    """
    native = rig.millrace("import", "--with-secrets", *files(rig, line)).stdout
    assert json.dumps(f"ssl.key.pem={key.read_text()}") in native

    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # see create_handle in client.c
    log = rig.millrace("check", *files(rig, line.replace("- MC", "- ")), status=2).stderr
    assert "ssl.key.pem failed" in log


def test_no_key_is_ignored_in_silence(rig: Rig) -> None:
    remarks = {
        "exactlyonce=true": "is unknown, and ignored; did you mean exactlyOnce?",
        "retryCount=5": "has no meaning here",
        "zkPath=/a": "has no effect with the other settings",
        "transforms.unlisted.type=x": "has no effect with the other settings",
        "value.converter.schemas.enable=true": "is ignored, as in Connect",
        f"{CONSUMER}max.poll.records=9": "has no meaning here",
        f"{CONSUMER}max.partition.fetch.bytes=9": "has no meaning here",
        f"{CONSUMER}nonsense=9": "is unknown",
    }
    child = imported(rig, "\n".join(remarks), "offset.flush.interval.ms=1")
    for line, remark in remarks.items():
        assert child.stderr.count(f" {line.split('=')[0]} {remark}") == 1
    assert re.search(r"worker.properties:\d+: offset.flush.interval.ms has no mean", child.stderr)
    assert child.stdout == imported(rig).stdout


def test_every_form_of_file_means_the_same(rig: Rig) -> None:
    keys = settings(rig, "database=café\ntasks.max=2\nssl=true\ntopics=a,b\nusername=u\npassword=")
    worker = files(rig)[:2]
    plain = "".join(f"{key}={value}\n" for key, value in keys.items())
    bare = keys | {"tasks.max": 2, "ssl": True, "topics": ["a", "b"], "proxyType": None}
    config = {k: v for k, v in keys.items() if k not in ("name", "connector.class", "tasks.max")}
    strimzi = {"class": SINK, "tasksMax": 2, "config": config}
    forms = {
        "plain.properties": plain.encode(),
        "latin.properties": plain.encode("latin-1"),
        "windows.properties": plain.replace("\n", "\r\n").encode("utf-16"),
        "java.properties": (
            "! note\nssl=false\n"
            + plain.replace("=", " : ").replace("é", "\\u00e9").replace("a,b", "a,\\\n   b ")
        ).encode(),
        "unnamed": plain.encode("utf-8-sig"),
        "bare.json": json.dumps(bare, ensure_ascii=False).encode("utf-8-sig"),
        "manual.json": f'// note\n{{"ssl": 0, /* " */ {json.dumps(keys)[1:-1]},\n}}'.encode(),
        "rest.json": json.dumps({"name": rig.name, "config": keys, "tasks": []}).encode(),
        "strimzi.json": json.dumps({"metadata": {"name": rig.name}, "spec": strimzi}).encode(),
    }
    results = {}
    for name, content in forms.items():
        (rig.directory / name).write_bytes(content)
        child = rig.millrace("import", *worker, name)
        results[name] = child.stdout
        assert ("ssl is set more than once" in child.stderr) == name.startswith(("java", "manual"))
    assert 'database = "café";' in results["plain.properties"]
    assert results == dict.fromkeys(forms, results["plain.properties"])


def test_a_confluent_cloud_connector_needs_no_worker(rig: Rig) -> None:
    lines = """
        connector.class=ClickHouseSink
        input.data.format=JSON
        kafka.endpoint=SASL_SSL://localhost:1
        kafka.auth.mode=KAFKA_API_KEY
        kafka.api.key=K
        kafka.api.secret=S
    """
    file = rig.write("cloud.json", json.dumps(settings(rig, lines)))
    native = squeezed(rig.millrace("import", "--with-secrets", file).stdout)
    assert '"sasl.mechanism=PLAIN", "sasl.username=K", "sasl.password=S"' in native
    assert 'value = { plugin = "json"; };' in native


def test_the_worker_sets_up_the_process(rig: Rig) -> None:
    for worker, part in (
        ("listeners=HTTP://127.0.0.1:9/", 'listen = "127.0.0.1:9";'),
        ("rest.port=9", 'listen = "127.0.0.1:9";'),
        ("millrace.memory=1GiB", 'memory = "1GiB";'),
        ("security.protocol=SSL", '"security.protocol=SSL"'),
    ):
        assert part in imported(rig, worker=worker).stdout
    assert "listen" not in imported(rig).stdout


def test_import_refers_to_secrets(rig: Rig) -> None:
    module = f"{SECURITY}plain.PlainLoginModule required"
    env = {"LOGIN": "u:s3cr3t", "JAAS": f'{module} username="u" password="s3cr3t";', "P": "s3cr3t"}
    rig.write("secrets", "k=s3cr3t\n")
    info = REGISTRY + "value.converter.basic.auth.user.info="
    for lines, part in (
        ("password=${f:@directory@/secrets:k}", '"${file:@directory@/secrets:k}"'),
        ("password=${d:@directory@:secrets}", '"${directory:@directory@:secrets}"'),
        ("password=s3cr3t", '"${file:@directory@/connector.json:password}"'),
        (info + "${e:LOGIN}", '"${user:env:LOGIN}"; registry_password = "${password:env:LOGIN}"'),
        (info + "u:${e:P}", 'registry_user = "u"; registry_password = "${env:P}"'),
        (info + "u:s3cr3t", '"${password:file:@directory@/connector.json:value.converter.'),
        (JAAS + 'username="u" password="${e:P}";', '"sasl.password=${env:P}"'),
        (JAAS + 'username="u" password="s3cr3t";', '"sasl.password=${jaas:password:file:'),
        (f"{PLAIN}{CONSUMER}sasl.jaas.config=${{e:JAAS}}", "password=${jaas:password:env:JAAS}"),
        ("clickhouseSettings=quota_key=${e:P}", '"quota_key=${env:P}"'),
        ("jdbcConnectionProperties=password=s3cr3t", 'password = "${env:MILLRACE_VALUE_'),
    ):
        child = rig.millrace("import", *files(rig, lines, PROVIDERS), env=env)
        assert rig.fill(part) in squeezed(child.stdout)
        assert "s3cr3t" not in child.stdout + child.stderr
        file = rig.write("imported.conf", child.stdout)
        rig.millrace("check", file, env=env | {"MILLRACE_VALUE_1": "x"})
    assert '"${env:UNSET}"' in imported(rig, "password=${e:UNSET}", PROVIDERS).stdout


def test_check_refuses_what_could_not_work(rig: Rig) -> None:
    for file, part in (
        (lambda: rig.config(sink='evolve_cluster = "c";'), "does nothing without evolve"),
        (lambda: rig.config(sink='debezium_numbering = "offset";'), "without debezium"),
        (lambda: rig.config(sink='insert_format = "CSV";'), "use the string converter"),
        (lambda: rig.config(properties=["max.poll.interval.ms=10"]), "session.timeout.ms"),
        (lambda: rig.config(properties=["ssl.ca.location=absent.pem"]), "cannot be read"),
    ):
        assert part in rig.millrace("check", file(), status=2).stderr

    first = files(rig, f"{CONSUMER}group.id=g")
    for topics, status in (
        ("topics=@topic@,b", 2),
        ("topics\ntopics.regex=t.*", 2),
        ("topics=b", 0),
    ):
        keys = settings(rig, f"name=other\n{CONSUMER}group.id=g\n{topics}")
        log = rig.millrace("check", *first, rig.write("b.json", json.dumps(keys)), status=status)
        assert ("give each its own group" in log.stderr) == (status == 2)


def test_import_hides_a_password_that_only_looks_like_a_placeholder(rig: Rig) -> None:
    child = imported(rig, "password=${a:hunter2}")
    assert "hunter2" not in child.stdout + child.stderr
    assert ":password}" in child.stdout
