"""The C# files, compiled as Windows PowerShell 5.1 would: as C# 5, against .NET Framework's reference assemblies."""

import subprocess

import pytest

from testlab.base import PROJECT
from testlab.conda_programs import program


def complaints(source, tmp_path):
    """Ansible gives the compiler these assemblies, and makes its warnings errors."""
    mono = program("mono", "mono")
    library = mono.parents[1] / "lib/mono"
    references = [f"-r:{library}/4.6.2-api/{name}.dll" for name in ("mscorlib", "System", "System.Core")]
    options = ["-langversion:5", "-nostdlib", "-noconfig", "-warnaserror", "-t:library", f"-out:{tmp_path}/out.dll"]
    sources = {source, *PROJECT.glob("src/**/Native.cs")}  # Every module has that one.
    done = subprocess.run(
        [mono, library / "4.5/mcs.exe", *options, *references, *sources], capture_output=True, text=True
    )
    return done.stdout + done.stderr if done.returncode else ""


@pytest.mark.parametrize("source", sorted(PROJECT.glob("src/**/*.cs")), ids=lambda path: path.name)
def test_it_compiles(source, tmp_path):
    assert complaints(source, tmp_path) == ""


def test_a_method_that_only_later_runtimes_have_is_refused(tmp_path):
    (tmp_path / "new.cs").write_text('class A { string B() { return System.IO.Path.GetRelativePath("a", "b"); } }')
    assert "CS0117" in complaints(tmp_path / "new.cs", tmp_path)
