"""Private files as they travel and as a mirror holds them: encrypted, under a name that says nothing.

The key is the file's SHA-256, which the lock has and a mirror has not, so there is no key to set up or to lose. No two
files share a key, which is why one fixed IV will do. What is decrypted is checked by that SHA-256 like any download.
AES-256-CBC is what both OpenSSL and .NET Framework can read.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7, PaddingContext

FOLDER = "encrypted"


def place_of(sha256: str) -> str:
    """Its path inside a cache or a mirror."""
    return f"{FOLDER}/{hashlib.sha256(bytes.fromhex(sha256)).hexdigest()}"


def _cipher(sha256: str) -> Cipher[modes.CBC]:
    return Cipher(algorithms.AES256(bytes.fromhex(sha256)), modes.CBC(bytes(16)))


def _through(
    source: Path, first: CipherContext | PaddingContext, second: CipherContext | PaddingContext
) -> Iterator[bytes]:
    with source.open("rb") as stream:
        while block := stream.read(1 << 20):
            yield second.update(first.update(block))
    yield second.update(first.finalize()) + second.finalize()


def encrypt(source: Path, sha256: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_suffix(".part")
    with draft.open("wb") as stream:
        stream.writelines(_through(source, PKCS7(128).padder(), _cipher(sha256).encryptor()))
    draft.replace(target)


def decrypt(source: Path, sha256: str, target: Path) -> None:
    """A damaged source gives a target with the wrong hash."""
    with target.open("wb") as stream, suppress(ValueError):
        stream.writelines(_through(source, _cipher(sha256).decryptor(), PKCS7(128).unpadder()))
