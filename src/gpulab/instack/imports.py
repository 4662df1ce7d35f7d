"""Imports a stack's packages, each in a Python of its own, and says why one fails.

As a program, it imports one package, and prints the result as JSON.
"""

import enum
import importlib.util
import os
import re
import sys

from . import installed, programs, system_libraries

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

    Json = Dict[str, Any]

MARK = "gpulab-import: "
SECONDS = 300
_MOST_AT_ONCE = 4  # Others may be training on this machine.
_NO_DISPLAY = re.compile(
    r"KeyError: 'DISPLAY'|\$DISPLAY|DISPLAY (environment )?variable|Display(Name|Connection)Error|NoSuchDisplay"
    r"|(connect to|open|access) (the )?(X )?(display|X server)|Bad display name|acquire X connection"
    r"|No available video device",
    re.IGNORECASE,
)
_OF_FRAMEWORKS = {"torch": r"lib(c10|torch|cudart)\w*\.so|DLL load failed", "tensorflow": r"libtensorflow_\w+\.so"}
_NO_HOME = re.compile(r"KeyError: '(HOME|USERPROFILE)'|home (directory|folder)|getpwuid\(\)", re.IGNORECASE)


class Outcome(enum.Enum):
    IMPORTED = "imported"
    NO_MODULES = "no-modules"  # It holds only data or programs.
    ABSENT = "absent"
    NO_DISPLAY = "no-display"
    NO_HOME = "no-home"
    NO_DRIVER = "no-driver"
    NO_LIBRARY = "no-library"
    FAILED = "failed"


def _homes() -> "List[str]":
    """As HOME has it, and as the account has it."""
    homes = [os.path.expanduser("~")]
    if sys.platform != "win32":
        import pwd

        homes += [each.pw_dir for each in pwd.getpwall() if each.pw_uid == os.getuid()]
    return [home for home in homes if len(home) > 1]


def _import(module: str) -> None:
    """A framework's extension may find that framework's libraries only after it was imported, as in any real use."""
    try:
        importlib.import_module(module)
    except (ImportError, OSError) as error:
        first = [name for name, libraries in _OF_FRAMEWORKS.items() if re.search(libraries, str(error))]
        if not first or first[0] in sys.modules or not importlib.util.find_spec(first[0]):
            raise
        importlib.import_module(first[0])
        importlib.import_module(module)


def _import_package(name: str, seen: "Json") -> None:
    seen["modules"], seen["homes"] = installed.modules_of(name), _homes()
    seen["prefixes"] = [sys.prefix, sys.base_prefix]
    for module in seen["modules"] or []:
        seen["module"] = module
        try:
            _import(module)
        except (ImportError, OSError) as error:
            causes = [error]  # type: List[Any]
            while causes[-1].__context__ and len(causes) < 10:
                causes.append(causes[-1].__context__)
            found = (system_libraries.missing(str(each), getattr(each, "path", None) or "") for each in causes)
            seen["libraries"] = next(filter(None, found), [])
            raise


def _ended(seen: "Json") -> bool:
    """The package ended its Python, so the cause is in what it printed."""
    return bool(seen.get("crashed") or seen["error"].startswith("SystemExit"))


def _lacks_home(seen: "Json") -> bool:
    error = seen["error"]
    if re.match(r"(Import|ModuleNotFound|Attribute|Syntax|Type|Name)Error", error):
        return False  # Such an error may name a file of the user's, and is not about the folder.
    said = error + seen["log"] if _ended(seen) else error
    said = re.sub(r'File ".*', "", said.replace("\\\\", "\\"))
    for prefix in seen.get("prefixes", []):  # The stack itself may lie in a home folder.
        said = said.replace(prefix, "")
    return bool(_NO_HOME.search(error)) or any(home in said for home in seen.get("homes", []))


def _outcome(seen: "Json") -> Outcome:
    if "error" not in seen:
        return (
            Outcome.ABSENT if seen["modules"] is None else Outcome.IMPORTED if seen["modules"] else Outcome.NO_MODULES
        )
    if any(not name.startswith(system_libraries.DRIVER) for name in seen.get("libraries", [])):
        return Outcome.NO_LIBRARY
    if any(name in seen["error"] for name in system_libraries.DRIVER):
        return Outcome.NO_DRIVER
    if _NO_DISPLAY.search(seen["error"] + seen["log"] * _ended(seen)):
        return Outcome.NO_DISPLAY
    return Outcome.NO_HOME if _lacks_home(seen) else Outcome.FAILED


def _shortened(text: str) -> str:
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= 400 else "%s ... %s" % (line[:200], line[-200:])


def _result(name: str, seen: "Json") -> "Json":
    outcome = _outcome(seen)
    result = {"package": name, "outcome": outcome.value, "message": "", "fix": ""}
    if "error" in seen:
        cause = _shortened(seen["error"])
        if _ended(seen):
            printed = seen["log"].partition("Traceback (most recent call last)")[0].strip().splitlines()[-3:]
            cause += ". It printed: " + _shortened(" ".join(printed)) if printed else ""
        if outcome is Outcome.NO_LIBRARY:
            libraries = [each for each in seen["libraries"] if not each.startswith(system_libraries.DRIVER)]
            cause, result["fix"] = "the host lacks " + ", ".join(libraries), system_libraries.advice(libraries)
        statement = " (import %s)" % seen["module"] if seen.get("module", name) != name else ""
        result["message"] = "%s does not import%s: %s." % (name, statement, cause)
    return result


def check(python: "List[str]", names: "List[str]", environment: "Any", folder: "Optional[str]" = None) -> "List[Json]":
    """For each package: its `outcome`, and after a failure a `message` and perhaps a `fix`."""
    from concurrent.futures import ThreadPoolExecutor

    def check_one(name: str) -> "Json":
        done = programs.run(programs.module_command(python, "imports", name), SECONDS, environment, folder)
        return _result(name, programs.read_answer(MARK, done))

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE)) as pool:
        return list(pool.map(check_one, names))


def main() -> None:
    name = sys.argv.pop()  # Some packages read the command line as they are imported.
    programs.answer(MARK, lambda seen: _import_package(name, seen))
