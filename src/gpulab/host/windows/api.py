"""The calls into Windows itself. Nothing else in the program needs Windows to run."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
from ctypes import byref, c_uint32, c_void_p, c_wchar_p
from importlib import import_module
from pathlib import Path
from typing import IO, Any

_ENVIRONMENT = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
_INVALID_HANDLE = c_void_p(-1).value
_READ, _WRITE, _SHARE_READ_AND_WRITE, _OPEN_EXISTING, _OPEN_ALWAYS = 0x80000000, 0x40000000, 3, 3, 4
_SHARING_VIOLATION = 32
_FILE_OBJECT, _OWNER, _DACL, _NOTHING_INHERITED = 1, 1, 4, 0x80000000
_WINDOWS: Any = ctypes  # Its type stubs have these names only on Windows.


def _call(library: str, function: str, *arguments: object, returns: Any = ctypes.c_int) -> Any:
    found = getattr(_WINDOWS.WinDLL(library, use_last_error=True), function)
    found.restype = returns
    return found(*arguments)


def _require(succeeded: object) -> None:
    if not succeeded:
        raise _WINDOWS.WinError(_WINDOWS.get_last_error())


def _open(path: str, access: int, sharing: int, creation: int) -> IO[bytes] | None:
    """None if another process has it open in a way that this does not go with."""
    handle = _call(
        "kernel32", "CreateFileW", path, c_uint32(access), sharing, None, creation, 0, None, returns=c_void_p
    )
    if handle == _INVALID_HANDLE and _WINDOWS.get_last_error() == _SHARING_VIOLATION:
        return None
    _require(handle != _INVALID_HANDLE)
    return open(import_module("msvcrt").open_osfhandle(handle, 0), "wb", 0)


def open_alone(path: Path) -> IO[bytes] | None:
    """None while another process has it open."""
    return _open(str(path), _READ | _WRITE, 0, _OPEN_ALWAYS)


def is_loaded(path: Path) -> bool:
    """Windows lets nobody write to a program or a library that is loaded."""
    stream = _open(str(path), _WRITE, _SHARE_READ_AND_WRITE, _OPEN_EXISTING)
    if stream:
        stream.close()
    return not stream


def flush(path: str) -> bool:
    """Writes a file's cached data to the disk, or a whole volume's. The volume needs an administrator."""
    arguments = c_uint32(_WRITE), _SHARE_READ_AND_WRITE, None, _OPEN_EXISTING, 0, None
    handle = c_void_p(_call("kernel32", "CreateFileW", path, *arguments, returns=c_void_p))
    if handle.value == _INVALID_HANDLE:
        return False
    return bool(_call("kernel32", "FlushFileBuffers", handle) & _call("kernel32", "CloseHandle", handle))


def stay_awake() -> None:
    """Windows puts an idle PC to sleep, also while a remote command is running. This lasts until the process ends."""
    continuous, system_required = 0x80000000, 1
    _call("kernel32", "SetThreadExecutionState", c_uint32(continuous | system_required))


def drives() -> list[str]:
    """The machine's own disks."""
    fixed = 3
    roots = (f"{letter}:\\" for letter in "CDEFGHIJKLMNOPQRSTUVWXYZ")
    return [each for each in roots if _call("kernel32", "GetDriveTypeW", each) == fixed]


def program_of(pid: int) -> str:
    """The name of a process's program. Empty if it has ended."""
    limited_information, still_active = 0x1000, 259
    process = c_void_p(_call("kernel32", "OpenProcess", limited_information, False, pid, returns=c_void_p))
    if not process:
        return ""
    name, size, status = ctypes.create_unicode_buffer(1024), c_uint32(1024), c_uint32()
    _call("kernel32", "QueryFullProcessImageNameW", process, 0, name, byref(size))
    _call("kernel32", "GetExitCodeProcess", process, byref(status))
    _call("kernel32", "CloseHandle", process)
    return Path(name.value).stem.lower() if status.value == still_active else ""


def start_detached(script: str, folder: Path) -> None:
    """With this Python. WinRM ends every process of its job object with the shell, so this one leaves the job."""
    break_away_from_job, no_window, new_process_group = 0x01000000, 0x08000000, 0x200
    process = subprocess.Popen(
        [sys.executable, "-I", "-"],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=break_away_from_job | no_window | new_process_group,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(script.encode())


def variable(name: str) -> str | None:
    """A machine variable as it is stored: %VARIABLES% stay as they are."""
    registry = import_module("winreg")
    with registry.OpenKey(registry.HKEY_LOCAL_MACHINE, _ENVIRONMENT) as key:
        try:
            return str(registry.QueryValueEx(key, name)[0])
        except FileNotFoundError:
            return None


def set_variable(name: str, value: str | None) -> None:
    """Straight to the registry, since setx cuts a value at 1,024 characters."""
    registry = import_module("winreg")
    with registry.OpenKey(registry.HKEY_LOCAL_MACHINE, _ENVIRONMENT, 0, registry.KEY_SET_VALUE) as key:
        if value is not None:
            kind = registry.REG_EXPAND_SZ if name.lower() == "path" or "%" in value else registry.REG_SZ
            registry.SetValueEx(key, name, 0, kind, value)
        elif variable(name) is not None:
            registry.DeleteValue(key, name)


def _text_of(sid: c_void_p) -> str:
    text = c_wchar_p()
    _require(_call("advapi32", "ConvertSidToStringSidW", sid, byref(text)))
    return str(text.value)


def owner_sid(path: Path) -> str:
    owner, descriptor = c_void_p(), c_void_p()
    parts = byref(owner), None, None, None, byref(descriptor)
    if error := _call("advapi32", "GetNamedSecurityInfoW", str(path), _FILE_OBJECT, _OWNER, *parts):
        raise _WINDOWS.WinError(error)
    return _text_of(owner)


def own_sid() -> str:
    this_process, query, token_user = c_void_p(-1), 8, 1
    token, found, size = c_void_p(), (c_void_p * 64)(), c_uint32()
    _require(_call("advapi32", "OpenProcessToken", this_process, query, byref(token)))
    _require(_call("advapi32", "GetTokenInformation", token, token_user, found, ctypes.sizeof(found), byref(size)))
    return _text_of(c_void_p(found[0]))


def set_security(path: Path, sddl: str) -> None:
    """The owner and the access rules, with nothing inherited from the folder above."""
    descriptor, owner, rules, unused = c_void_p(), c_void_p(), c_void_p(), ctypes.c_int()
    _require(
        _call("advapi32", "ConvertStringSecurityDescriptorToSecurityDescriptorW", sddl, 1, byref(descriptor), None)
    )
    _require(_call("advapi32", "GetSecurityDescriptorOwner", descriptor, byref(owner), byref(unused)))
    _require(_call("advapi32", "GetSecurityDescriptorDacl", descriptor, byref(unused), byref(rules), byref(unused)))
    parts = c_uint32(_OWNER | _DACL | _NOTHING_INHERITED), owner, None, rules, None
    if error := _call("advapi32", "SetNamedSecurityInfoW", os.fspath(path), _FILE_OBJECT, *parts):
        raise _WINDOWS.WinError(error)
