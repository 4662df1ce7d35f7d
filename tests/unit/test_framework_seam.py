"""Outside the frameworks' own packages, no code asks whether a stack is TensorFlow or calls TensorFlow's rules."""

import ast
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"
ITS_OWN = ("gpulab/frameworks", "gpulab/instack/frameworks")
WRITES_ITS_TABLES = "gpulab/maintain/add_release.py"


def names_it(node):
    return any(
        isinstance(each, ast.Constant) and re.match(r"(?i)tensorflow\b", str(each.value)) for each in ast.walk(node)
    )


def dependent_lines(source):
    """A name that is imported only to keep its old import path does not count."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = {
        name.asname or name.name
        for node in nodes
        if isinstance(node, ast.ImportFrom) and "frameworks.tensorflow" in (node.module or "")
        for name in node.names
    }
    conditions = [node.test for node in nodes if isinstance(node, ast.If | ast.IfExp | ast.While)]
    conditions += [node for node in nodes if isinstance(node, ast.Compare | ast.MatchValue)]
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id in imported]
    return sorted({node.lineno for node in [*filter(names_it, conditions), *uses]})


def test_no_other_code_depends_on_tensorflow():
    files = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    assert dependent_lines(files.pop(WRITES_ITS_TABLES).read_text())
    found = {name: dependent_lines(path.read_text()) for name, path in files.items() if not name.startswith(ITS_OWN)}
    assert {name: lines for name, lines in found.items() if lines} == {}


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ('plain = name in ("tensorflow", "torch")', [1]),
        ('if packages.get("tensorflow-base"): pass', [1]),
        ('match name:\n case "TensorFlow": pass', [2]),
        ("from gpulab.frameworks.tensorflow.fill import LAST\nlate = version > LAST", [2]),
        ('from gpulab.frameworks.tensorflow.fill import LAST\n__all__ = ["LAST"]', []),
        ('TITLES = {"tensorflow": "TensorFlow"}', []),
    ],
)
def test_what_counts_as_depending(source, lines):
    assert dependent_lines(source) == lines
