"""The inventory's network settings. They may hold passwords, so no message repeats them."""

import os
import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gpulab.base.errors import InputError
from gpulab.base.files import fingerprint, write_atomically
from gpulab.base.secrets import noted
from gpulab.base.text import decode
from gpulab.delivery.address import parse_address
from gpulab.fetch import PYTORCH_VARIABLE
from gpulab.host import steps
from gpulab.plan.settings import names

MODES = ("auto", "controller", "direct")
MAX_CA_BYTES = 1024 * 1024
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----", re.ASCII)


@dataclass(frozen=True)
class Network:
    mode: str = "auto"  # One of MODES, or "mirror".
    mirror: str = field(default="", repr=False)
    address: str = ""
    port: int = 0
    proxy: str = field(default="", repr=False)
    no_proxy: tuple[str, ...] = ()
    ca: str = ""  # Certificates, as PEM.
    pytorch_index: str = field(default="", repr=False)

    @classmethod
    def from_variables(cls, variables: Mapping[str, Any]) -> "Network":
        delivery, proxy = str(variables["delivery"]).strip(), str(variables["proxy"] or "").strip()
        mode = delivery.lower() if delivery.lower() in MODES else "mirror"
        if mode == "mirror" and not _is_url(delivery, ("http", "https")):
            raise InputError(
                "gpulab_delivery is neither auto, controller, direct nor a URL.",
                "A mirror is written like http://HOST/FOLDER, with no query.",
            )
        proxy = proxy if not proxy or "://" in proxy else f"http://{proxy}"
        if proxy and not _is_url(proxy, ("http",)):
            raise InputError("gpulab_proxy is not an HTTP proxy.", "Write it like http://USER:PASSWORD@HOST:3128.")
        return cls(
            mode,
            noted(delivery.rstrip("/")) if mode == "mirror" else "",
            *parse_address(variables["address"] or ""),
            proxy,
            names(variables["no_proxy"] or [], "gpulab_no_proxy"),
            read_certificates(Path(variables["ca_file"]).expanduser()) if variables["ca_file"] else "",
            str(variables.get("pytorch_index") or "").strip(),
        )

    def for_host(self) -> steps.Network:
        return {"proxy": self.proxy, "no_proxy": list(self.no_proxy), "ca": self.ca}

    @contextmanager
    def on_controller(self, scratch: Path) -> Iterator[None]:
        """Applies them to the controller's own downloads, and only for as long: WinRM would use the proxy too."""
        wanted: dict[str, str] = {}
        if self.proxy and not any(name.lower() in ("http_proxy", "https_proxy") for name in os.environ):
            wanted |= {"http_proxy": self.proxy, "https_proxy": self.proxy, "no_proxy": ",".join(self.no_proxy)}
        if self.pytorch_index:
            wanted[PYTORCH_VARIABLE] = self.pytorch_index
        if self.ca:
            from gpulab.fetch.connection import trusted_certificates

            bundle = scratch / f"gpulab-ca-{fingerprint(self.ca)}.pem"
            write_atomically(bundle, f"{Path(trusted_certificates()).read_text(errors='replace')}\n{self.ca}")
            wanted |= dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(bundle))
        before = {name: os.environ[name] for name in wanted if name in os.environ}
        os.environ.update(wanted)
        try:
            yield
        finally:
            for name in wanted:
                del os.environ[name]
            os.environ.update(before)


def _is_url(text: str, schemes: tuple[str, ...]) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0 and not re.search(r"[?#\s]", text)
    except ValueError:
        return False


def read_certificates(path: Path) -> str:
    """From PEM in any encoding, or DER as Windows exports it. A private key in the file stays behind."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_CA_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read gpulab_ca_file, {path}: {error.strerror}.", "It is on the controller.") from None
    found = [ssl.DER_cert_to_PEM_cert(data)] if data[:2] == b"\x30\x82" else _CERTIFICATE.findall(decode(data).text)
    text = "".join(f"{each.strip()}\n" for each in found)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text or "none")
    except ssl.SSLError:
        raise InputError(f"gpulab_ca_file, {path}, holds no certificate.", "Give a PEM or DER file.") from None
    return text
