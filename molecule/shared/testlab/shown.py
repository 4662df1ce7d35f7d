"""The stacks that the README, the manual, examples/ and `gpulab init` show, read from those files."""

import json
import re

import yaml

from gpulab.versions_file.model import FRAMEWORKS
from testlab.base import PROJECT

_PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md")), *sorted(PROJECT.glob("roles/*/README.md"))]
_FILES = [PROJECT / "src/gpulab/lab_folder/versions.yml", *sorted(PROJECT.glob("examples/*.yml"))]
_LINE = re.compile(rf'\b(?:{"|".join(FRAMEWORKS)}): "[0-9.]+"')


def _blocks(page):
    return re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)


def _stacks_in(value):
    """At any depth: a playbook may hold the versions file as a variable."""
    if isinstance(value, dict) and not value.keys().isdisjoint(FRAMEWORKS):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _stacks_in(each)


def stacks():
    """Each different stack, by the first place that shows it. A comment's `jax: "0.12"` counts as one."""
    texts = [(path, path.read_text()) for path in _FILES] + [(page, text) for page in _PAGES for text in _blocks(page)]
    found = [(path, each) for path, text in texts for each in _stacks_in(yaml.load(text, yaml.BaseLoader))]
    prose = [(page, re.sub(r"```yaml\n.*?```", _comments, page.read_text(), flags=re.DOTALL)) for page in _PAGES]
    found += [(page, yaml.safe_load(line)) for page, text in prose for line in _LINE.findall(text)]
    different = {}
    for path, stack in found:
        ((key, version),) = (each for each in stack.items() if each[0] in FRAMEWORKS)
        different.setdefault(json.dumps(stack, sort_keys=True), (f"{path.stem}-{key}-{version}", stack))
    return list(different.values())


def _comments(block):
    return "\n".join(re.findall("#.*", block[0]))


def readme_alternatives():
    """The lines that the README offers in the place of its first."""
    return _LINE.findall(_blocks(_PAGES[0])[0])[1:]


def readme_with(line):
    return _LINE.sub(line, _blocks(_PAGES[0])[0], count=1)
