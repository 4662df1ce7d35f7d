"""The lab folder that `gpulab init` writes."""

import os
import shlex
import sys
from pathlib import Path

from gpulab.base.errors import InputError
from gpulab.base.files import fingerprint
from gpulab.lock import own_version
from gpulab.plan.settings import is_plain_root

NEXT_STEPS = """
versions.yml accepts NVIDIA's licences for you: read the line that says so.
For an RTX 50 card, or a current GPU stack on Windows, use Keras on PyTorch. Add it to 'stacks' and 'default':
  keras-torch: {pytorch: "2.14", keras: "3"}
Then, in that folder:
  ansible-playbook site.yml                      this machine: no root, no driver change
  ansible-playbook -i inventories/lab site.yml   your lab, once its hosts are in inventories/lab/hosts.yml"""
_PACKAGE = Path(__file__).parents[1]


def _local_root(folder: Path) -> str:
    """Empty if the lab's own folder will do. A stack's path goes into scripts that take no space or umlaut."""
    own = f"gpulab-{fingerprint(str(folder))[:8]}"
    places = ("", str(Path.home() / ".local/share" / own), f"/var/tmp/{own}-{os.urandom(4).hex()}")
    return next(each for each in places if is_plain_root(each or str(folder / ".gpulab")))


def _crontab(folder: Path) -> str:
    """cron takes a % for the end of the line."""
    command = f"cd {shlex.quote(str(folder))} && {shlex.quote(str(Path(sys.executable).with_name('gpulab')))}"
    return (
        "# Add these lines to the controller's crontab (crontab -e). cron mails whatever the command prints.\n"
        f"MAILTO=root\n17 * * * * {command} scheduled -i inventories/lab\n"
    ).replace("%", "\\%")


def files(folder: Path) -> dict[str, str]:
    """An installed wheel has its roles in a collection that Ansible finds by itself. A checkout has to name them."""
    playbooks, checkout = _PACKAGE.parent / "ansible_collections/gpulab/stack/playbooks", _PACKAGE.parents[1]
    installed, source = playbooks.is_dir(), _PACKAGE / "lab_folder"
    found = {path.relative_to(source).as_posix(): path.read_text() for path in sorted(source.rglob("*.*"))}
    found["versions.schema.json"] = (_PACKAGE / "versions_file/schema.json").read_text()
    found["versions.yml"] = f"# yaml-language-server: $schema=versions.schema.json\n{found['versions.yml']}"
    found["enable-winrm.ps1"] = ((_PACKAGE if installed else checkout) / "scripts/enable-winrm.ps1").read_text()
    if not installed:
        playbooks = checkout / "playbooks"
        found["ansible.cfg"] = found["ansible.cfg"].replace("\n", f"\nroles_path = {checkout / 'roles'}\n", 1)
    for path in sorted(playbooks.glob("*.yml")):
        target = f"gpulab.stack.{path.stem}" if installed else path
        name = path.name if path.stem == "site" else f"playbooks/{path.name}"
        found[name] = f"---\n- name: Run gpulab's {path.name}\n  ansible.builtin.import_playbook: {target}\n"
    if root := _local_root(folder):
        local = found["inventories/local/hosts.yml"].replace(".gpulab/ beside the versions file", root)
        found["inventories/local/hosts.yml"] = local.replace("{{ inventory_dir | dirname | dirname }}/.gpulab", root)
    found |= {"alerts/crontab": _crontab(folder), own_version.FILE: f"{own_version.running()}\n"}
    return found | {".gitignore": ".gpulab/\n/report.html\n"}


def write(folder: Path) -> dict[str, bool]:
    """For each file, whether it was written. One that exists is left as it is."""
    written = {}
    for name, text in files(folder.resolve()).items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            written[name] = not (folder / name).is_symlink() and not (folder / name).exists()
            if written[name]:
                with (folder / name).open("x", encoding="utf-8") as stream:
                    stream.write(text)
        except OSError as error:
            raise InputError(f"Cannot write {folder / name}: {error.strerror}.", "Choose another folder.") from None
    return written
