"""What the user's own pip and conda settings say of package sources."""

import ast
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from gpulab.base.errors import GpulabError

CHANNEL = "conda-forge"


@cache
def _pip_settings() -> dict[str, str]:
    listing = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True).stdout
    return dict(line.split("=", 1) for line in listing.splitlines() if "=" in line)


def pip_setting(name: str) -> str:
    found = (_pip_settings().get(f"{section}.{name}") for section in (":env:", "install", "global"))
    return str(ast.literal_eval(next(filter(None, found), "''")))


def _condarc() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    paths = ["/etc/conda/.condarc", "~/.config/conda/.condarc", "~/.conda/.condarc", "~/.condarc", "~/.mambarc"]
    for name in filter(None, [*paths, os.environ.get("CONDARC")]):
        try:
            found = yaml.safe_load(Path(name).expanduser().read_bytes())
        except OSError:
            continue
        except yaml.YAMLError:
            raise GpulabError(f"{name} is not valid YAML.", "Mend it: gpulab reads your conda mirror there.") from None
        settings |= found if isinstance(found, dict) else {}
    return settings


def _listed_mirror(settings: dict[str, Any]) -> str:
    """The first address that .condarc lists for conda-forge, in any of the ways that people write one."""
    for key in ("mirrored_channels", "custom_multichannels"):
        if addresses := [each for each in _entries(_mapping(settings, key).get(CHANNEL)) if "://" in each]:
            return addresses[0]
    if _mapping(settings, "custom_channels").get(CHANNEL):
        return ""
    addresses = [each for each in _entries(settings.get("channels")) if "://" in each]
    return next((each for each in addresses if CHANNEL in each.rstrip("/").rpartition("/")[2]), "")


def _mapping(settings: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := settings.get(key), dict) else {}


def _entries(value: object) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else [str(value)] if value else []


def conda_mirror() -> str:
    """Empty if the user has none."""
    settings = _condarc()
    base = (
        _mapping(settings, "custom_channels").get(CHANNEL)
        or os.environ.get("CONDA_CHANNEL_ALIAS")
        or settings.get("channel_alias")
    )
    return _listed_mirror(settings) or (f"{str(base).rstrip('/')}/{CHANNEL}" if base else "")
