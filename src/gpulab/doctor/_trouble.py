"""Finding the lines that show an error or a fall back to the CPU, whether or not a rule knows them."""

import re
from collections.abc import Iterator
from enum import Enum, auto


class Kind(Enum):
    RAISED = auto()  # An exception or a crash. It is never harmless.
    LOGGED = auto()  # A line at the level ERROR. A rule may know that it is harmless.
    HINT = auto()  # It often stands beside another error, so it is reported only if the log shows nothing else.


# Each pattern begins with plain text, which the regular expression engine finds quickly. Lookbehinds come after it.
_PATTERNS = {
    Kind.RAISED: [
        rb"Error: (?<=[a-zSAMO]Error: )(?!\d*\.\d)",
        rb"Error(?<=[a-zS]Error)\r?$",
        rb"Error:(?<=[a-zS]Error:)(?=\r?$)",
        rb"Exception: ",
        rb"Segmentation fault",
        rb"core dumped",
        rb"Killed(?<![^\n]Killed)\r?$",
        rb"NVRM: Xid",
    ],
    Kind.LOGGED: [
        rb"ERROR: (?!\d)",
        rb"E(?<!\SE)(?:\d{4} [\d:.]+ +\d+)? \S{1,200}\.(?:cc|py):\d+\] ",
        rb"F(?<!\SF)(?:\d{4} [\d:.]+ +\d+)? \S{1,200}\.(?:cc|py):\d+\] ",
        rb"Failed to initialize NVML: ",
        # Compilers, linkers and CMake
        rb"error(?<=[\d)]: error)(?:: (?![-+]?[\d.]|nan|tensor\()| #?[A-Z]*\d+(?:-D)?:)",
        rb"error (?<=: error )(?:LNK|MSB|D)\d+ ?:",
        rb"fatal error(?::| [A-Z]+\d+:)",
        rb"fatal   : |error   : |CMake Error",
    ],
    Kind.HINT: [
        rb"Traceback \(most recent call last\)",
        rb"ERROR(?<![A-Za-z]ERROR)(?![A-Z]|:? ?\d+\.\d+(?!\.))",
        rb"FATAL|CRITICAL",
        rb"\[E(?:\d{3,4})? ",
        rb"E: (?<![^\n]E: )",
        rb"_STATUS_(?!SUCCESS)[A-Z]",
        rb"NCCL WARN",
        rb"\[\](?<![^\n]\[\])\r?$",  # An empty list of GPUs, most often.
        rb"Killed|Aborted|Terminated",
        rb"Could NOT find(?<!-- Could NOT find)",  # After --, CMake only sought it.
        rb"\*\*\* (?<=: \*\*\* )",  # make
    ],
}
# These are hints too, in a text of small letters.
_IN_ANY_CASE = [
    # "error: 0.02" and "Test Error:" at the end of a line are measurements.
    rb"error(?<![a-z_]error)(?: ?[:!] *(?![\d.]|[-+]\d|nan|tensor\()\S|\]| (?:code|while|loading|occurred|in |at ))",
    rb"fatal(?: error| *:)",
    rb"#error |compilation terminated|undefined reference to|multiple definition of|unresolved external",
    rb"error(?<![a-z_]error)(?:s? (?:generated|detected in)| compiling| building|\[e\d| (?:c|d|lnk|msb)\d{4})",
    rb"ld(?:\.\w+)?: (?:cannot|can't|error|library|symbol|final link|warning: .{1,200} not found)",
    rb"fatal +:|configuring incomplete|build stopped|did not run successfully|returned non-zero exit",
    rb"relocation (?:r_|truncated)|file not recognized|internal compiler error|could not build wheels",
    rb": (?:not found|no such file or directory)\r?$",
    rb"could not resolve host|failure in name resolution|network is unreachable|urlopen error",
    rb"failed(?<![^1-9]0 failed)(?<![a-z_]failed)(?![:=] ?0\b|[a-z_])",
    rb"could(?: not|n't) (?:load|open|create|initiali|allocate|be found)",
    rb"unable to (?:load|open|create|initiali|allocate|determine)",
    rb"can(?:not|'t) (?:load|open|create|initiali|allocate|import)",
    rb"exit(?:ed with)? ?(?:exit )?(?:code|status):? *-?[1-9]",
    rb"bus error|floating point exception|terminate called|access violation",
    rb"out of memory|oom[-_]kill",
    rb"no space left|permission denied|command not found|undefined symbol|has no attribute|no module named",
    rb"kernel (?:died|appears to have died|crashed)",
    rb"fallen off the bus",
    rb"fall(?:s|ing|en)?[ -]?back (?:to|on) (?:the |using )?'?cpu",
    rb"cpu(?:(?<=using cpu)|(?<=using the cpu)|(?<=running on cpu)|(?<=training on cpu)|(?<=defaulting to cpu)"
    rb"|(?<=switching to cpu)|(?<=device: cpu)|(?<=device cpu)|(?<=device = cpu))(?![\w:])",
    rb"no (?:nvidia |cuda |usable |supported )?gpus? (?:is |was |were |device )?(?:found|detected|available)",
    rb"cuda (?:is )?(?:not available|unavailable|not found|not detected)",
    rb"gpu (?:is )?(?:not available|unavailable|not found|not detected)",
    rb"gpu will not be used",
]


def _each_alternative(pattern: bytes) -> list[re.Pattern[bytes]]:
    """Searching for plain words one at a time is several times as fast as searching for all at once."""
    return [re.compile(each, re.M) for each in ([pattern] if b"(" in pattern else pattern.split(b"|"))]


_EXACT = [(kind, each) for kind, group in _PATTERNS.items() for pattern in group for each in _each_alternative(pattern)]
_FOLDED = [each for pattern in _IN_ANY_CASE for each in _each_alternative(pattern)]


def trouble(text: bytes, kinds: set[Kind]) -> Iterator[tuple[int, int, Kind]]:
    """Where each sign of these kinds ends and starts, in no order."""
    for kind, pattern in _EXACT:
        if kind in kinds:
            yield from ((found.end(), found.start(), kind) for found in pattern.finditer(text))
    if Kind.HINT in kinds:
        folded = text.lower()
        for pattern in _FOLDED:
            yield from ((found.end(), found.start(), Kind.HINT) for found in pattern.finditer(folded))
