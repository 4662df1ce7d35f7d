"""Passwords and tokens in addresses: knowing them, and keeping them out of all that is shown or stored."""

import os
import re
from urllib.parse import quote, unquote

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)", re.ASCII)
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_ADDRESS = re.compile(r"(?<=://)[^\s'\"`)]+|(?<=with url: )\S+")  # requests names the path apart from the server.
_OPTIONAL = re.compile(r"(?<=/)t/[^/]+/|\?.+")  # A conda token, or a query.
_RANDOM = re.compile(r"(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{16,}", re.IGNORECASE)
_HIDDEN = "***"
# A value below the first length is looked for only in addresses, and one below the second only as a whole word.
_IN_ANY_TEXT, _IN_ANY_WORD = 4, 8

_stand_ins: dict[str, str] = {}  # What is shown for each value that this process has met.


def _keep(value: str, stand_in: str) -> None:
    """A value may span several parts of an address, which libraries report one by one."""
    parts = (part for part in re.split(r"[/:@?&=#\s]", value) if len(part) >= _IN_ANY_TEXT)
    for each in filter(None, (value, *parts)):
        _stand_ins.setdefault(each, stand_in)
        _stand_ins.setdefault(unquote(each), stand_in)


def unset_variables(address: str) -> list[str]:
    return [name for name, _ in _VARIABLE.findall(address) if name and name not in os.environ]


def filled(address: str) -> str:
    """The address with the environment's value for each ${NAME}. From now on, `hidden` puts the name back."""
    login = _LOGIN.search(address)

    def value(found: re.Match[str]) -> str:
        if (name := found[1] or found[2]) not in os.environ:
            return found[0]
        text = os.environ[name].strip()
        _keep(text, f"${{{name}}}")
        # In a password, a '/' or a '#' would end the login early, and make a server's name of its first half.
        return quote(text, safe="%:") if login and found.start() < login.end() else text

    return noted(_VARIABLE.sub(value, address))


def noted(address: str) -> str:
    """The address of a package source or a proxy, whose password and tokens `hidden` knows from now on."""
    rest = address.split("://", 1)[-1]
    # Where a password has a character that needs quoting, no pattern can tell later where it ends.
    if found := re.match(r"[^/:]*:(?!\d+(?:/|$))([^@]*[/\s].*)@", rest):
        _keep(found[1], _HIDDEN)
    for token in _RANDOM.findall(rest.partition("/")[2]):
        _keep(token, _HIDDEN)
    return address


def _spellings(value: str) -> str:
    """A pattern for the value with any of its characters percent-encoded, once or twice."""

    def character(each: str) -> str:
        encoded = "".join(f"%(?:25)?{byte:02x}" for byte in each.encode(errors="surrogateescape"))
        return f"(?:{re.escape(each)}|{encoded})"

    pattern = "".join(map(character, value))
    return pattern if len(value) >= _IN_ANY_WORD else rf"(?<![^\W_]){pattern}(?![^\W_])"


def _replaced(text: str, shortest: int) -> str:
    values = sorted((each for each in list(_stand_ins) if len(each) >= shortest), key=len, reverse=True)
    # The first group passes over a name that was put back earlier.
    pattern = "|".join([r"(\$\{\w+\})", *(f"({_spellings(each)})" for each in values)])
    return re.sub(
        pattern, lambda found: found[1] or _stand_ins[values[(found.lastindex or 0) - 2]], text, flags=re.IGNORECASE
    )


def hidden(text: str) -> str:
    """The text without the values that are known, and its addresses without logins, conda tokens and queries."""
    for name, proxy in os.environ.items():
        if name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
            noted(proxy)
    text = _LOGIN.sub("", _replaced(text, _IN_ANY_TEXT))
    return _ADDRESS.sub(lambda found: _replaced(_OPTIONAL.sub("", found[0]), 1), text)


def has_secret(address: str) -> bool:
    return hidden(address) != address


def without_login(address: str) -> str:
    return _LOGIN.sub("", address)


def shareable(address: str) -> str | None:
    """The address as anyone may see it. None if it leads nowhere without a value that is hidden."""
    bare = _OPTIONAL.sub("", without_login(address))
    return None if has_secret(bare) else bare
