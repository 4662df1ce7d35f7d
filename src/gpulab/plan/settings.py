"""A host's inventory variables. Their types and defaults are in the preflight role's argument specs."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gpulab.base.errors import InputError
from gpulab.base.systems import OS, TITLES
from gpulab.base.text import Decoded, suggest
from gpulab.versions_file import reader, tree
from gpulab.versions_file.model import DriverPolicy, StackSpec, VersionsFile


@dataclass(frozen=True)
class Settings:
    stacks: tuple[str, ...] | None = None
    driver: Any = None
    system: bool = True
    system_cuda: str = "auto"
    require_gpu: bool = True
    ignore_gpus: tuple[str, ...] = ()
    accept_missing_gpus: bool = False
    reboot: str = "never"
    verify_compute: bool = True
    overrule: bool = False
    switch: bool = True
    is_controller: bool = False
    reboot_obstacle: str = ""  # Why the playbook allows no reboot at this point.

    @classmethod
    def from_variables(cls, variables: Mapping[str, Any]) -> "Settings":
        values = dict(variables)
        for key in ("stacks", "ignore_gpus"):
            if values.get(key) is not None:
                values[key] = names(values[key], f"gpulab_{key}")
        return cls(**values)

    def driver_policy(self, file: VersionsFile, os: OS) -> DriverPolicy:
        if self.driver is None:
            return file.driver_for(os)
        values = self.driver.values() if isinstance(self.driver, Mapping) else [self.driver]
        if any(isinstance(value, float) for value in values):
            raise InputError("gpulab_driver is an unquoted number, which loses its trailing zeros.", "Quote it.")
        try:
            policy = reader.driver_policies(tree.parse(Decoded(json.dumps(self.driver), guessed=False))).get(os)
        except InputError as error:
            raise InputError(f"In gpulab_driver: {error.cause}", error.fix) from None
        return DriverPolicy(policy.kind, policy.version) if policy else file.driver_for(os)

    def stack_specs(self, file: VersionsFile, os: OS) -> list[StackSpec]:
        names = file.default.get(os) if self.stacks is None else self.stacks
        if self.stacks is None and not names:
            raise InputError(
                f"No stack is chosen for this {TITLES[os]} host.",
                f"Set 'default' in {file.path.name} or gpulab_stacks in the inventory; [] means the driver alone.",
            )
        specs = {}
        for name in names or ():
            if not (spec := file.find(name)):
                raise InputError(
                    f"gpulab_stacks names '{name}', an unknown stack that {file.path.name} does not have.",
                    suggest(name, file.stacks),
                )
            specs[spec.name] = spec
        return list(specs.values())


def names(value: object, variable: str) -> tuple[str, ...]:
    """A list, or names between commas, as `-e` and INI inventories give them."""
    if isinstance(value, Mapping):
        raise InputError(f"{variable} is a mapping.", "Write it as a list.")
    items = value if isinstance(value, list | tuple) else str(value).strip("[]").split(",")
    found = tuple(filter(None, (str(item).strip(" '\"") for item in items)))
    # A script's variable that was never set must not stand for "no stacks", or for "all of them".
    if not found and str(value).replace(" ", "") not in ("[]", "()"):
        raise InputError(f"{variable} is an empty string.", "Give it names, write [] for an empty list, or unset it.")
    return found


def is_plain_root(root: str) -> bool:
    """For Linux."""
    return len(root) <= 100 and bool(re.fullmatch(r"(/[\w.@+-]+)+", root, re.ASCII))


def checked_root(root: object, os: OS) -> str:
    """The root goes into scripts and through conda, so it is kept to characters that need no quoting."""
    if os == "windows":
        root = str("C:\\gpulab" if root is None else root).replace("/", "\\").rstrip("\\")
        plain = bool(re.fullmatch(r"[A-Za-z]:(\\[\w.-]+)+", root, re.ASCII))
    else:
        root = str("/opt/gpulab" if root is None else root).rstrip("/")
        plain = is_plain_root(root)
    if not plain or len(root) > 100 or {".", ".."} & set(re.split(r"[\\/]", root)):
        raise InputError(
            f"gpulab_root cannot be '{root}'.",
            "Give an absolute path of up to 100 ASCII letters, digits, '.', '_' and '-', with no spaces.",
        )
    return root
