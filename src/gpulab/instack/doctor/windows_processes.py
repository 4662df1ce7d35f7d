"""What Windows tells a standard user of a process. Of another user's, that may be nothing."""

import ctypes
from contextlib import contextmanager

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, Optional

_DLLS = ctypes.windll  # type: ignore[attr-defined]
_QUERY_LIMITED_INFORMATION, _COMMAND_LINE_INFORMATION = 0x1000, 60
_SECONDS_BEFORE_1970, _TICKS = 11644473600, 1e7


@contextmanager
def _opened(pid: int) -> "Iterator[Any]":
    handle = ctypes.c_void_p(_DLLS.kernel32.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid))
    try:
        yield handle
    finally:
        _DLLS.kernel32.CloseHandle(handle)


def times(pid: int) -> "Optional[Dict[str, float]]":
    created, ended, kernel, user = values = [ctypes.c_uint64() for _ in range(4)]
    with _opened(pid) as handle:
        if not _DLLS.kernel32.GetProcessTimes(handle, *map(ctypes.byref, values)) or ended.value > created.value:
            return None
    return {"started": created.value / _TICKS - _SECONDS_BEFORE_1970, "processor": (kernel.value + user.value) / _TICKS}


def command_line(pid: int) -> str:
    answer = ctypes.create_string_buffer(1 << 17)  # A UNICODE_STRING, and then its text.
    with _opened(pid) as handle:
        if _DLLS.ntdll.NtQueryInformationProcess(handle, _COMMAND_LINE_INFORMATION, answer, len(answer), None):
            return ""
    length = int.from_bytes(answer.raw[:2], "little")
    return answer.raw[16 : 16 + length].decode("utf-16-le", "replace")
