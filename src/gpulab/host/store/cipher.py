"""Decrypting a private file. Python has no cipher, but it comes with OpenSSL's library."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Iterator

from gpulab.host.errors import StepError

_READ, _BLOCK = 1 << 20, 16


def decrypted(library: ctypes.CDLL, path: Path, sha256: str) -> Iterator[bytes]:
    """The key is the content's SHA-256. A file that is damaged or cut short gives a content with another hash."""
    library.EVP_CIPHER_CTX_new.restype = library.EVP_aes_256_cbc.restype = ctypes.c_void_p
    context, kind = ctypes.c_void_p(library.EVP_CIPHER_CTX_new()), ctypes.c_void_p(library.EVP_aes_256_cbc())
    output, count = ctypes.create_string_buffer(_READ + _BLOCK), ctypes.c_int()
    try:
        if not library.EVP_DecryptInit_ex(context, kind, None, bytes.fromhex(sha256), bytes(_BLOCK)):
            raise StepError("The host's libcrypto refuses AES-256. Check /etc/ssl/openssl.cnf.")
        with path.open("rb") as stream:
            for block in iter(lambda: stream.read(_READ), b""):
                library.EVP_DecryptUpdate(context, output, ctypes.byref(count), block, len(block))
                yield ctypes.string_at(output, count.value)
        if library.EVP_DecryptFinal_ex(context, output, ctypes.byref(count)):
            yield ctypes.string_at(output, count.value)
    finally:
        library.EVP_CIPHER_CTX_free(context)
        library.ERR_clear_error()  # Python's ssl would take a failure here for its own.
