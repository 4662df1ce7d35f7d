"""From the log of a failed build to the error that stopped it, and what to do about it."""

import re
import textwrap
from collections.abc import Sequence
from itertools import takewhile

from gpulab.doctor.diagnosis import faults_in
from gpulab.doctor.rules import Level

_MOST_LINES = 5
_LONGEST_SHOWN = 400
_LONGEST_READ = 1200

_ESCAPE = re.compile(r"\x1b\[[0-?]*[@-~]")
# These only say that an earlier step failed.
_SUMMARY = re.compile(
    r"ninja: build stopped|FAILED: |make(?:\[\d+\])?: \*\*\* .*Error \d|collect2(?:\.exe)?: error: ld returned"
    r"|linker command failed|fatal error LNK1120|errors? (?:detected in the compilation|generated)"
    r"|[Cc]ommand .* (?:failed with exit|returned non-zero exit)|CalledProcessError|Command errored out"
    r"|Error compiling objects for extension|Error building extension '\w+'$|subprocess-exited-with-error"
    r"|metadata-generation-failed|legacy-install-failure|failed-wheel-build|Failed (?:building wheel|to build)"
    r"|Could not build wheels|[Bb]uild backend returned an error|Backend subprocess exited|\.Errors\.CompileError"
    r"|fatal: not a git repository"  # Many a setup.py asks git for a version, and goes on without it.
)
# What a compiler, a linker or a build system says.
_TOOL_ERROR = re.compile(
    r"\S ?: (?:fatal |catastrophic |internal compiler |[Cc]ommand line )?error(?: #?[A-Z]*[\d-]+D?)? *:"
    r"|\b(?:nvcc|ptxas|nvlink|fatbinary|cicc)\b.{0,200}\b(?:fatal|error) +:|^\s*#error |CMake Error|Fatal error: "
    r"|\bld(?:\.\w+)?: (?:cannot find|final link failed)|undefined reference to|multiple definition of"
    r"|Error compiling Cython file|^\s*error\[E\d+\]|\*\*\* No rule to make target|meson\.build:[\d:]+ ERROR"
    r"|^\s*Killed$|No space left on device|: (?:command )?not found$"
)
_EXCEPTION = re.compile(r"\s*(?:[\w.]*(?:Error|Exception)|[a-z_][\w.]*\.[A-Z]\w+|SystemExit)(?::(?: |$)|$)")
_OTHER_ERROR = re.compile(r"\s*(?:error|ERROR|Error|fatal)\b")
# An exception that was only being handled is often one that the build expects, as when it looks for a ready wheel.
_CHAINED = "The above exception was the direct cause"
_STEP = re.compile(r"\s*building '.*' extension")
_QUOTED_CODE = re.compile(r"\s*(?:\d* +\||\^)")


def _shortened(line: str, longest: int = _LONGEST_SHOWN) -> str:
    return line if len(line) <= longest else f"{line[: longest // 2]} ... {line[-longest // 2 :]}"


def _lines(log: str) -> list[str]:
    lines = (line.rstrip().rpartition("\r")[2].expandtabs() for line in _ESCAPE.sub("", log).split("\n"))
    short = (_shortened(line, _LONGEST_READ) for line in lines)
    return [line if line.isprintable() else "".join(filter(str.isprintable, line)) for line in short]


def _root_of_chain(lines: Sequence[str], exceptions: Sequence[int]) -> int:
    """The exception that led to the last one."""
    root = exceptions[-1]
    for earlier in reversed(exceptions[:-1]):
        if not any(line.lstrip().startswith(_CHAINED) for line in lines[earlier:root]):
            break
        root = earlier
    return root


def _first_error(lines: Sequence[str]) -> int | None:
    """A setup.py often tries things that may fail before it builds, so not every earlier error counts."""
    real = [index for index, line in enumerate(lines) if not _SUMMARY.search(line)]
    tools = [index for index in real if _TOOL_ERROR.search(lines[index])]
    exceptions = [index for index in real if _EXCEPTION.match(lines[index])]
    others = [index for index in real if _OTHER_ERROR.match(lines[index])]
    failed = [index for index, line in enumerate(lines) if line.lstrip().startswith("FAILED: ")]
    steps = [index for index, line in enumerate(lines) if _STEP.match(line)]
    for start in failed[:1] + steps[-1:]:
        if later := [index for index in tools if index > start]:
            return later[0]
    last = max(tools + exceptions, default=0)
    tool_failed = any(_SUMMARY.search(line) and "ommand" in line for line in lines[max(tools, default=0) : last + 1])
    if exceptions and last == exceptions[-1] and not (tools and tool_failed):
        return _root_of_chain(lines, exceptions)
    return next(iter(tools or others), None)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _inside_cmake(lines: Sequence[str], start: int) -> int:
    """When CMake's test of a compiler fails, its message quotes the compiler's own error."""
    if "CMake Error" not in lines[start]:
        return start
    quoted = takewhile(
        lambda at: not lines[at] or _indent(lines[at]) > _indent(lines[start]), range(start + 1, len(lines))
    )
    return next((at for at in quoted if _TOOL_ERROR.search(lines[at]) and not _SUMMARY.search(lines[at])), start)


def _excerpt(lines: Sequence[str], start: int) -> list[str]:
    """The error, with the lines that continue it."""
    head, following = lines[start], [line for line in lines[start + 1 : start + 4 * _MOST_LINES] if line]
    if head.endswith(":") and "CMake Error" not in head:  # The message itself is on the next lines.
        return [head, *takewhile(lambda line: not _SUMMARY.search(line) and "[end of output]" not in line, following)]
    return [head, *takewhile(lambda line: _indent(line) > _indent(head) or _QUOTED_CODE.match(line), following)]


def _advice(lines: Sequence[str], start: int) -> str:
    """Other lines may complain that there is no GPU, which is so in every build. Of those, only a fatal one counts."""
    clues = ["a-build", "a-failed-compile"]
    faults = [fault for fault in faults_in("\n".join(lines), clues=clues) if fault.level < Level.MINOR]
    error = range(start + 1, start + 1 + _MOST_LINES)
    at_the_error = [fault for fault in faults if not (fault.lines | fault.symptom_lines).isdisjoint(error)]
    later = [fault for fault in faults if fault.level == Level.FATAL and max(fault.lines) > start]
    return next((f"{fault.message} {fault.rule.in_build or fault.fix}" for fault in at_the_error + later), "")


def explain_failed_build(log: str) -> tuple[str, str]:
    """The first real error in a few lines, and the doctor's advice or "". With no such error, the log's last lines."""
    lines = _lines(log)
    start = _first_error(lines)
    error = (
        [line for line in lines if line][-_MOST_LINES:]
        if start is None
        else _excerpt(lines, _inside_cmake(lines, start))
    )
    return textwrap.dedent("\n".join(map(_shortened, error[:_MOST_LINES]))), _advice(lines, start or 0)
