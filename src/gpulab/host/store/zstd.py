"""Reading Zstandard, which conda packages use. Python has it only from 3.14, but apt and conda bring the library."""

from __future__ import annotations

import ctypes
import io
from typing import IO, Any

_INPUT_BYTES = 1 << 18


class _Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("size", ctypes.c_size_t), ("position", ctypes.c_size_t))


class Reader(io.RawIOBase):
    """It seeks only forwards, which is all that tarfile needs to read members in their order."""

    def __init__(self, source: IO[bytes], library: ctypes.CDLL) -> None:
        library.ZSTD_createDStream.restype = ctypes.c_void_p
        library.ZSTD_decompressStream.restype = ctypes.c_ssize_t  # Its error codes are negative.
        self._source, self._library, self._stream = source, library, ctypes.c_void_p(library.ZSTD_createDStream())
        self._block, self._input, self._position = b"", _Buffer(), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        offset += self._position * (whence == io.SEEK_CUR)
        while offset > self._position and self.read(min(offset - self._position, _INPUT_BYTES)):
            pass
        if offset != self._position:
            raise EOFError("it is cut short")
        return offset

    def readinto(self, target: Any) -> int:
        output = _Buffer(ctypes.addressof(ctypes.c_char.from_buffer(target)), len(target))
        while True:
            if self._library.ZSTD_decompressStream(self._stream, ctypes.byref(output), ctypes.byref(self._input)) < 0:
                raise EOFError("it is no Zstandard data")
            if output.position:
                break
            if self._input.position == self._input.size:
                self._block = self._source.read(_INPUT_BYTES)
                self._input = _Buffer(ctypes.cast(ctypes.c_char_p(self._block), ctypes.c_void_p), len(self._block))
                if not self._block:
                    break
        self._position += output.position
        return int(output.position)

    def close(self) -> None:
        if not self.closed:
            self._library.ZSTD_freeDStream(self._stream)
        super().close()
