# SPDX-License-Identifier: Apache-2.0
"""A broker with TLS, SASL and an authorizer, which all of a run's processes share."""

import base64
import json
import os
import ssl
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from confluent_kafka import admin

from .authority import SECRET, Authority, openssl
from .broker import Broker
from .kafka import Kafka
from .process import LabError
from .registry import basic
from .web import Exchange, Server, request

AUDIENCE = "kafka"
PLAIN_USER = "plain"
SESSION_MS = 1000  # after which the listener BRIEF closes a connection

_VARIABLE = "SECURED_KAFKA_STARTER"
_LISTENERS = {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_SSL", "BRIEF": "SASL_PLAINTEXT"}
_SECURITY = "org.apache.kafka.common.security"


def _url_safe(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _make_keys(home: Path) -> None:
    authority = Authority(home / "trusted")
    authority.issue("server", "IP:127.0.0.1")
    authority.issue("client")
    Authority(home / "foreign").issue("client")
    parts = (authority.home / name for name in ("server.key", "server.pem"))
    (home / "keystore.pem").write_text("".join(part.read_text() for part in parts))

    openssl("genrsa", "-out", home / "tokens.key", "2048")
    modulus = openssl("rsa", "-in", home / "tokens.key", "-noout", "-modulus").decode()
    number = _url_safe(bytes.fromhex(modulus.partition("=")[2]))
    key = {"kty": "RSA", "kid": "lab", "alg": "RS256", "e": "AQAB", "n": number}
    (home / "tokens.json").write_text(json.dumps({"keys": [key]}))


def _start(home: Path) -> Broker:
    _make_keys(home)
    scram = f"{_SECURITY}.scram.ScramLoginModule required;"
    sasl = {
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        "plain.sasl.jaas.config": (
            f'{_SECURITY}.plain.PlainLoginModule required user_{PLAIN_USER}="{SECRET}";'
        ),
        "scram-sha-256.sasl.jaas.config": scram,
        "scram-sha-512.sasl.jaas.config": scram,
        "oauthbearer.sasl.jaas.config": f"{_SECURITY}.oauthbearer.OAuthBearerLoginModule required;",
        "oauthbearer.sasl.server.callback.handler.class": (
            f"{_SECURITY}.oauthbearer.OAuthBearerValidatorCallbackHandler"
        ),
    }
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(home / "keystore.pem"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": str(home / "trusted/ca.pem"),
        "sasl.oauthbearer.jwks.endpoint.url": (home / "tokens.json").as_uri(),
        "sasl.oauthbearer.expected.audience": AUDIENCE,
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.brief.sasl.enabled.mechanisms": "SCRAM-SHA-256",
        "listener.name.brief.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.brief.scram-sha-256.connections.max.reauth.ms": str(SESSION_MS),
        **{f"listener.name.sasl.{key}": value for key, value in sasl.items()},
    }
    return Broker(home / "broker", settings, _LISTENERS)


class Starter(Server):
    """Starts the broker when SecuredKafka first asks, so that other runs do not pay for it."""

    def __init__(self, home: Path) -> None:
        self._home = home
        # A child dies with the thread that started it, and this thread lasts.
        self._thread = ThreadPoolExecutor(1)
        self._broker: Broker | None = None
        super().__init__(self._serve)

    def variables(self) -> dict[str, str]:
        return {_VARIABLE: self.url}

    def _describe(self) -> bytes:
        self._broker = self._broker or _start(self._home)
        return json.dumps({"home": str(self._home), "addresses": self._broker.addresses}).encode()

    def _serve(self, exchange: Exchange) -> None:
        answer: Future[bytes] = self._thread.submit(self._describe)
        if error := answer.exception():
            exchange.reply(500, repr(error).encode())
        else:
            exchange.reply(200, answer.result())

    def close(self) -> None:
        super().close()
        self._thread.shutdown()
        if self._broker:
            self._broker.close()


class SecuredKafka(Kafka):
    """A client that may do anything.

    `addresses` has the listeners: TLS, which asks for no login; MUTUAL; SASL, over TLS; and BRIEF,
    with SCRAM-SHA-256 alone and no TLS. `home` has the authorities `trusted` and `foreign`, and a
    certificate `client` from each.
    """

    def __init__(self) -> None:
        status, answer = request("GET", os.environ[_VARIABLE])
        if status != 200:
            raise LabError(f"the secured broker did not start: {answer}")
        described = json.loads(answer)
        self.home, self.addresses = Path(described["home"]), described["addresses"]
        super().__init__(self.addresses["PLAINTEXT"])

    def set_password(self, user: str, password: str, mechanism: str = "SCRAM-SHA-256") -> None:
        kind = admin.ScramCredentialInfo(admin.ScramMechanism[mechanism.replace("-", "_")], 4096)
        change = admin.UserScramCredentialUpsertion(user, kind, password.encode())
        self.admin.alter_user_scram_credentials([change])[user].result()
        # Nothing shows when the broker has the password, but it applies changes in their order.
        self.allow(user, "Describe", "group", f"after-a-password-{time.monotonic_ns()}")

    def allow(self, user: str, operation: str, resource: str, name: str) -> None:
        """`operation` and `resource` are spelt as for kafka-acls: "DescribeConfigs", "topic"."""
        terms = (
            admin.ResourceType[resource.upper()],
            name,
            admin.ResourcePatternType.LITERAL,
            f"User:{user}",
            "*",
            admin.AclOperation[operation.replace("Configs", "_Configs").upper()],
            admin.AclPermissionType.ALLOW,
        )
        binding = admin.AclBinding(*terms)
        self.admin.create_acls([binding])[binding].result()
        # The broker learns of it a moment after the controller has answered.
        deadline = time.monotonic() + 60
        while not self.admin.describe_acls(admin.AclBindingFilter(*terms)).result():
            if time.monotonic() > deadline:
                raise LabError(f"the broker has not applied {binding}")
            time.sleep(0.01)

    def message_limit(self, topic: str) -> int:
        resource = admin.ConfigResource(admin.ResourceType.TOPIC, topic)
        settings = self.admin.describe_configs([resource])[resource].result()
        return int(settings["max.message.bytes"].value)

    def issuer(self, client: str) -> "closing[Issuer]":
        return closing(Issuer(self.home, client))


class Issuer(Server):
    """An OAuth server, over TLS, whose signature the broker trusts."""

    def __init__(self, home: Path, client: str) -> None:
        self._key, self._client = home / "tokens.key", client
        self.secret, self.audience, self.life, self.down = SECRET, AUDIENCE, 3600, False
        self.tokens: list[str] = []
        self.forms: list[dict[str, str]] = []
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(home / "trusted/server.pem", home / "trusted/server.key")
        super().__init__(self._serve, tls)

    def _sign(self, claims: dict[str, Any]) -> str:
        parts = ({"alg": "RS256", "kid": "lab"}, claims)
        text = ".".join(_url_safe(json.dumps(part).encode()) for part in parts)
        signature = openssl("dgst", "-sha256", "-sign", self._key, stdin=text.encode())
        return f"{text}.{_url_safe(signature)}"

    def _serve(self, exchange: Exchange) -> None:
        self.forms.append(dict(parse_qsl(exchange.read_body().decode())))
        if self.down:
            exchange.reply(503, b"")
        elif exchange.headers["Authorization"] != basic(f"{self._client}:{self.secret}"):
            refusal = {"error": "invalid_client", "error_description": f"{SECRET} is wrong"}
            exchange.reply(401, json.dumps(refusal).encode())
        else:
            now = int(time.time())
            claims = {"sub": self._client, "aud": self.audience, "iat": now, "exp": now + self.life}
            self.tokens.append(self._sign(claims))
            answer = {"access_token": self.tokens[-1], "expires_in": self.life}
            exchange.reply(200, json.dumps(answer).encode())
