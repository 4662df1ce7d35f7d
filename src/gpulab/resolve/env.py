"""The rules for a stack's `env`, which every user of every host can read, and which exports carry."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gpulab.frameworks.model import Finding, error
from gpulab.versions_file.model import StackSpec

# A word of a variable's name. PGPASSWORD is one, and TOKENIZERS and MAX_TOKENS are none.
_SECRET_WORD = re.compile(
    r"\w*(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(API|ACCESS|SECRET|PRIVATE|AUTH)KEY|CREDENTIALS?)\d*"
    r"|(KEY|PASS|PWD|PW|PAT|AUTH|AUTHORIZATION|BEARER|CREDS)\d*"
)
_ANOTHER_MEANING = re.compile(
    r"(^|_)((BOS|EOS|PAD|UNK|SEP|CLS|MASK|START|STOP|END)_TOKEN|(SORT|CACHE|PUBLIC|PRIMARY|LABEL|PRNG|RNG)_KEY"
    r"|(FIRST|SECOND|FORWARD|BACKWARD|SINGLE|TWO|XLA|HLO)_PASS)(_|$)"
)
# After a secret's word, these say that the variable is about the secret, and is not it.
_ABOUT = re.compile(r"FILE|PATH|DIR|FOLDER|URL|URI|ENDPOINT|HOST|NAME|USER(NAME)?|TYPE|MODE|METHOD|HEADER|ID|SOCK")
_SWITCH = re.compile(r"|[01]|true|false|yes|no|on|off|none", re.IGNORECASE)
_PATH = re.compile(r"(?!.*[A-Za-z0-9+]{20})(~|\.{1,2}|[A-Za-z]:)?[/\\].*")
_SECRET_VALUE = re.compile(
    r"\b(hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abprs]-|pypi-|AIza|wandb_v1_)(?=[\w-]*[A-Z0-9]\w{11})[\w-]{20}"
    r"|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]+\.eyJ|PRIVATE KEY-----"
    r"|://[^/\s:]*:[^/\s]+@|://\w{20,}@|hooks\.slack\.com/services/|discord(app)?\.com/api/webhooks/"
    r"|(?i:(^|[?&;,\s]|--)(password|pwd|(access[_-])?token|api[_-]?key|secret|sig|accountkey)=[^\s&;,]{4})"
    r"|\bBearer \S{8}"
)


def _named_as_secret(name: str, value: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()
    words = _ANOTHER_MEANING.sub("_", name).split("_")
    last = max((index for index, word in enumerate(words) if _SECRET_WORD.fullmatch(word)), default=None)
    if last is None or _SWITCH.fullmatch(value) or _PATH.fullmatch(value):
        return False
    after = words[last + 1 :]
    return not after or not (_ABOUT.fullmatch(after[-1]) or re.fullmatch(r"[\d.]{1,9}", value))


def findings(spec: StackSpec) -> Iterator[Finding]:
    """None of them repeats a value."""
    for name, value in spec.env.items():
        if "${" in value:
            found = error(
                "env",
                f"{name} under 'env' has a ${{...}}, which would stay as text: nothing is filled in there.",
                "Write the value itself. A secret belongs in each user's own environment.",
            )
        elif name not in spec.public_env and (_named_as_secret(name, value.strip()) or _SECRET_VALUE.search(value)):
            found = error(
                "env",
                f"{name} under 'env' looks like a secret, and every user of every host could read it.",
                f"Let each user set their own. If it is meant for all, write {name}: {{public: VALUE}}.",
            )
        else:
            continue
        yield replace(found, key=f"env.{name}")
