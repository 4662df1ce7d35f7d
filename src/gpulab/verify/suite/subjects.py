"""The hosts and stacks to check, and what the lock says that they should be."""

import base64
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from testinfra.host import Host

from gpulab.base.errors import GpulabError, InputError
from gpulab.base.systems import OS
from gpulab.lock.lab import Lab
from gpulab.lock.model import LockedStack
from gpulab.plan.paths import Paths
from gpulab.plan.settings import Settings, checked_root
from gpulab.verify.suite import cards
from gpulab.verify.suite.backend import AnsibleScriptBackend, ad_hoc
from gpulab.versions_file.model import DriverPolicy

# Encoded, because Ansible masks every value of a file in Vault, also paths and names.
_VARIABLES = """msg={{ {
  'windows': (ansible_connection | default('')).split('.')[-1] in ['winrm', 'psrp']
             or ansible_shell_type | default('') in ['powershell', 'cmd'],
  'root': gpulab_root | default(none),
  'versions_file': gpulab_versions_file | default('versions.yml'),
  'settings': {
    'stacks': gpulab_stacks | default(none),
    'driver': gpulab_driver | default(none),
    'ignore_gpus': gpulab_ignore_gpus | default([]),
    'system': gpulab_system | default(true) | bool,
    'require_gpu': gpulab_require_gpu | default(true) | bool,
    'verify_compute': gpulab_verify_compute | default(true) | bool
  }
} | to_json | b64encode }}"""


@dataclass(frozen=True, eq=False)
class Subject:
    """One stack on one host, or the driver of a host that has no stack."""

    host: Host
    paths: Paths
    settings: Settings
    name: str
    optional: bool
    locked: LockedStack | None
    packages: tuple[str, ...] = ()  # Those that the user named.
    driver: DriverPolicy | None = None  # Set for a host that has no stack.

    def __str__(self) -> str:
        return f"{self.host.backend.hostname}-{self.name}"

    def shell(self, bash: str, powershell: str) -> str:
        """All that a command prints once the stack is activated."""
        if self.paths.windows:
            activation = self.paths.under_root("envs", self.name, "etc/conda/activate.d/gpulab.ps1")
            script = f"$ErrorActionPreference = 'Continue'\n$env:NO_GCE_CHECK = 'true'\n. '{activation}'\n{powershell}"
        else:
            profile = "" if self.settings.system else f". {self.paths.under_root('profile.sh')}\n"
            # The account may have a conda of its own on PATH that is not set up for activation.
            conda = f'[ "$(type -t conda)" = function ] || . {self.paths.under_root("conda/etc/profile.d/conda.sh")}'
            script = (
                f"exec 2>&1\nexport NO_GCE_CHECK=true\n{profile}{conda}\nconda activate {self.name} || exit\n{bash}"
            )
        result = self.host.run(script)
        return str(result.stdout + (result.stderr if self.paths.windows else ""))

    def nvidia_smi(self, arguments: str) -> str:
        windows = '$env:PATH += ";$env:ProgramFiles\\NVIDIA Corporation\\NVSMI"; nvidia-smi'
        start = windows if self.paths.windows else "PATH=$PATH:/usr/lib/wsl/lib nvidia-smi"
        result = self.host.run(f"{start} {arguments}")
        return str(result.stdout + result.stderr)

    @cached_property
    def cards(self) -> cards.Cards:
        return cards.look(self.nvidia_smi, self.settings.ignore_gpus)

    @cached_property
    def installed(self) -> bool:
        python = self.paths.named_python(self.name)
        script = f"if (Test-Path '{python}') {{ 'found' }}" if self.paths.windows else f"test -x {python} && echo found"
        return "found" in self.host.run(script).stdout


@cache
def _lab(path: str) -> Lab:
    return Lab(Path(path).expanduser())


def find_subjects(options: Sequence[str], limit: str) -> Iterator[Subject]:
    for name, result in sorted(ad_hoc(options, limit, "ansible.builtin.debug", _VARIABLES).items()):
        if result.get("failed"):
            raise InputError(f"The variables of {name} cannot be read: {result['msg']}")
        variables = json.loads(base64.b64decode(result["msg"]))
        os: OS = "windows" if variables["windows"] else "linux"
        lab, settings = _lab(variables["versions_file"]), Settings.from_variables(variables["settings"])
        lock = lab.read_lock()
        if lab.stale_stacks(lock):
            raise GpulabError(f"{lab.file.lock_path} is stale, so there is nothing to compare with.", "Run site.yml.")
        backend = AnsibleScriptBackend(name, options, os == "windows")
        host = Host(backend)
        backend.set_host(host)
        paths = Paths(os, checked_root(variables["root"], os))
        specs = settings.stack_specs(lab.file, os)
        if not specs:
            yield Subject(host, paths, settings, "driver", False, None, driver=settings.driver_policy(lab.file, os))
        for spec in specs:
            locked, packages = lock.stacks.get(spec.name, {}).get(os), (*spec.packages, *spec.conda_packages)
            yield Subject(host, paths, settings, spec.name, spec.optional, locked, packages)
