# SPDX-License-Identifier: Apache-2.0
"""A private certificate authority, made with the openssl program."""

import subprocess
from pathlib import Path

SECRET = "otter-9Kv-sluice"  # every password and key phrase of the secured servers

_NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]


def openssl(*arguments: str | Path, stdin: bytes = b"") -> bytes:
    return subprocess.run(
        ["openssl", *arguments], input=stdin, check=True, capture_output=True
    ).stdout


class Authority:
    """Its certificate is ca.pem in `home`."""

    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True)
        self.home, self.certificate, self._key = home, home / "ca.pem", home / "ca.key"
        files = ["-keyout", self._key, "-out", self.certificate]
        openssl("req", "-x509", *_NEW_KEY, "-subj", f"/CN={home.name}", *files)

    def issue(self, name: str, host: str = "", days: int = 2) -> None:
        """Writes NAME.pem and NAME.key, and under SECRET, NAME-locked.key and NAME.p12.

        `host` is "IP:ADDRESS" or "DNS:NAME". With negative `days`, it has expired.
        """
        pem, key = self.home / f"{name}.pem", self.home / f"{name}.key"
        names = ["-addext", f"subjectAltName={host}"] if host else []
        wish = openssl("req", *_NEW_KEY, "-subj", f"/CN={name}", *names, "-keyout", key)
        signer = ["-CA", self.certificate, "-CAkey", self._key, "-copy_extensions", "copy"]
        openssl("x509", "-req", *signer, "-days", str(days), "-out", pem, stdin=wish)
        lock = ["-passout", f"pass:{SECRET}", "-out"]
        openssl("pkey", "-in", key, "-aes256", *lock, self.home / f"{name}-locked.key")
        openssl("pkcs12", "-export", "-in", pem, "-inkey", key, *lock, self.home / f"{name}.p12")
