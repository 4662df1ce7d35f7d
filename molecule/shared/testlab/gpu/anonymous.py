"""Taking names out of what is meant for a public report."""

import os
import pwd
import re
import socket


def _own_names():
    accounts = [each.pw_name for each in pwd.getpwall() if each.pw_uid == os.getuid()]
    users = [*accounts, *(os.environ.get(name, "") for name in ("USER", "LOGNAME", "SUDO_USER"))]
    host = socket.gethostname()
    return {host: "HOST", host.partition(".")[0]: "HOST"} | dict.fromkeys(users, "USER")


def without_names(text, names=None):
    """Paths stay, so that a kept output can be judged again."""
    if len(home := os.path.expanduser("~")) > 1:
        text = re.sub(rf"{re.escape(home)}(?![\w.-])", "/home/USER", text)
    for name, word in (_own_names() if names is None else names).items():
        # A machine may be called gpu, and an account jax. Such a name gives nobody away.
        if name and not re.fullmatch(r"(?i)gpu|cpu|cuda|jax|keras|(py)?torch|tensorflow|python|nvidia|test", name):
            text = re.sub(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])){re.escape(name)}(?![A-Za-z0-9])", word, text)
    return text


def for_a_report(text, names=None):
    """Of a path, only the last part stays."""
    text = re.sub(r"(?<![\w/])(/[^\s/'\"]+)+/", ".../", text)
    text = re.sub(r"\b(GPU|MIG)-[0-9a-f]{8}[0-9a-f-]*", r"\1-UUID", text)
    return without_names(re.sub(r"\b(\d{1,3}\.){3}\d{1,3}(?=[:<]\d)", "ADDRESS", text), names)
