"""What users see of a build: its name, its kernel and its place on PATH. Only the activate role applies these."""

import json
from typing import Unpack

from gpulab.base.errors import GpulabError
from gpulab.base.files import fingerprint
from gpulab.base.text import suggest
from gpulab.plan import cards, records
from gpulab.plan.host import Host
from gpulab.plan.stacks import scripts, user_commands
from gpulab.plan.stacks.builds import title
from gpulab.plan.steps import Description, Publication, SwitchStep

SHARED = "_shared"  # The record of what belongs to the host and to no one stack. No stack can have this name.
_SYSTEM_CUDA = "/usr/local/cuda"
# Where Ubuntu's lmod and environment-modules look by themselves.
_MODULE_PATHS = ("/etc/lmod/modules", "/etc/environment-modules/modules")
_PROGRAM_DATA = "%ProgramData%"  # The host expands it.


def _switch(name: str, builds: list[str], stack: Description | None, **parts: Unpack[Publication]) -> SwitchStep:
    content: Publication = {"links": {}, "files": {}, "lines": {}, "copies": {}, "variables": {}, "entries": {}}
    content |= {"path_first": [], "path_last": []}
    content |= parts
    digest = fingerprint(content, builds, stack)
    record = {"builds": builds, "stack": stack, "previous": None, "digest": digest, "held": ""}
    passes = [records.pass_key(stack["env"], name)] if stack else []
    return {"name": name, "passes": passes, "asked": None, "record": record, **content}


def is_current(host: Host, switch: SwitchStep) -> bool:
    record = host.facts.published.get(switch["name"])
    return bool(record and record["intact"] and all(record[key] == switch["record"][key] for key in ("digest", "held")))


def _previous(host: Host, stack: Description) -> Description | None:
    """What a rollback would return to. A build that is being replaced because it is damaged does not count.

    A damaged target stays the target if there is no other, so that a rollback says what is wrong with it.
    """
    record, facts = records.history(host.facts.published, stack["name"]), host.facts
    earlier = [each for each in (record.get("stack"), record.get("previous")) if each and each["env"] != stack["env"]]
    usable = (each for each in earlier if all(map(facts.usable, each["builds"])))
    damaged = (each for each in earlier if each["wanted"] != stack["wanted"] and each["env"] in facts.builds)
    return next(usable, None) or next(damaged, None)


def _command(host: Host, name: str) -> dict[str, str]:
    """A link for cron and `ssh HOST COMMAND`, which read no profile. cron's own PATH has no /usr/local/bin."""
    is_free = host.settings.system and name not in host.facts.foreign_commands
    return {f"/usr/bin/{name}": host.paths.under_root("bin", name)} if is_free else {}


def stack_switch(host: Host, stack: Description, held: str = "") -> SwitchStep:
    """`held` is the lock's entry that a rollback turned away from."""
    paths, name = host.paths, stack["name"]
    env, cuda = paths.build(stack["env"]), stack["cuda"] and paths.build(stack["cuda"])
    named = paths.under_root("envs", name)
    # From jupyter_core 5.8 on, ProgramData is not searched. JUPYTER_PATH leads to the root, from the next logon on.
    kernels = [paths.under_root("share/jupyter")] * (paths.windows or not host.settings.system)
    if host.settings.system:
        kernels.append(f"{_PROGRAM_DATA}/jupyter" if paths.windows else "/usr/local/share/jupyter")
    kernel = {
        "argv": [paths.named_python(name), "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": f"{name} ({title(stack)})",
        "language": "python",
    }
    place = f"kernels/gpulab-{name.lower()}/kernel.json"
    files = {paths.native(folder, place): json.dumps(kernel, indent=1) + "\n" for folder in kernels}
    if paths.windows:
        activation = scripts.windows_name(name, stack["versions"]["python"], env, cuda)
        files |= {paths.native(named, path): text for path, text in activation.items()}
        files[paths.under_root(f"bin/python-{name}.cmd")] = f'@"{paths.named_python(name)}" %*\r\n'
        # PowerShell's default execution policy blocks script files, and not what is piped to Invoke-Expression.
        script = paths.native(named, "etc/conda/activate.d/gpulab.ps1")
        files[paths.under_root(f"bin/use-{name}.cmd")] = f'@type "{script}"\r\n'
        parts: Publication = {"copies": {paths.named_python(name): paths.native(env, "gpulab-launcher.exe")}}
    else:
        files[paths.under_root(f"bin/python-{name}")] = f'#!/bin/sh\nexec {paths.named_python(name)} "$@"\n'
        module = scripts.modulefile(paths.root, name, title(stack), env, cuda)
        folders = [paths.under_root(scripts.MODULES), *_MODULE_PATHS * host.settings.system]
        files |= {f"{folder}/gpulab/{name}": module for folder in folders}
        links = {paths.under_root("cuda", name): cuda} if cuda else {}
        parts = {"links": links | {named: env} | _command(host, f"python-{name}")}
    switch = _switch(name, stack["builds"], stack, **parts | {"files": files})
    before = records.state(host.facts.published.get(name, {}))
    switch["record"] |= {"previous": _previous(host, stack), "held": held, "before": before}
    return switch


def system_cuda(host: Host, stacks: list[Description]) -> Description | None:
    """The stack whose nvcc is on PATH."""
    setting, facts = host.settings.system_cuda, host.facts
    if setting.lower() == "none" or (setting.lower() == "auto" and host.settings.system and facts.foreign_cuda):
        return None
    if setting.lower() == "auto":
        return next((stack for stack in stacks if stack["cuda"] and stack["nvcc"]), None)
    found = next((stack for stack in stacks if stack["name"].lower() == setting.lower()), None)
    if found is None or not found["cuda"]:
        names = ["auto", "none", *(stack["name"] for stack in stacks if stack["cuda"])]
        raise GpulabError(f"gpulab_system_cuda is '{setting}', no GPU stack of this host.", suggest(setting, names))
    if host.settings.system and facts.foreign_cuda_is_folder:
        raise GpulabError(
            f"gpulab_system_cuda is '{setting}', but {_SYSTEM_CUDA} is a folder that someone else installed.",
            "Rename it, or set gpulab_system_cuda: none.",
        )
    return found


def shared_switch(host: Host, conda: str, owner: Description | None) -> SwitchStep:
    """It follows its owner's switch, and so needs no pass of its own."""
    paths, system = host.paths, host.settings.system
    builds = [conda, *(owner["builds"] if owner else [])]
    # envs_path is conda's other name for envs_dirs. mamba does not read it, and would take $CONDA_ROOT for a folder.
    condarc = (
        "# Written by gpulab, so that any conda finds the stacks by name, after the user's own environments.\n"
        f"envs_path: ['$CONDA_ROOT/envs', '~/.conda/envs', '{paths.under_root('envs')}']\n"
    )
    files = user_commands.files(paths, conda, cards.ignored_addresses(host))
    if paths.windows:
        if not system:
            return _switch(SHARED, builds, None, files=files)
        cuda = paths.build(owner["cuda"]) if owner else ""
        return _switch(
            SHARED,
            builds,
            None,
            files={
                **files,
                paths.native(_PROGRAM_DATA, "conda/condarc.d/gpulab.yml"): condarc,
                paths.under_root("bin/conda.bat"): scripts.conda_for_cmd(
                    paths.build(conda), paths.under_root("personal")
                ),
            },
            variables={"CUDA_PATH": cuda} if cuda else {},
            entries={"JUPYTER_PATH": paths.under_root("share/jupyter")},
            path_first=[paths.native(cuda, "bin")] if cuda else [],
            path_last=[paths.under_root("bin"), paths.build(conda, "condabin")],
        )
    cuda = paths.under_root("cuda", owner["name"]) if owner else ""
    links = {paths.under_root("conda"): paths.build(conda)}
    for name in user_commands.COMMANDS:
        links |= _command(host, name)
    profiles = {shell: scripts.profile(paths.root, cuda, system, shell) for shell in ("sh", "fish")}
    files |= {paths.under_root(f"profile.{shell}"): text for shell, text in profiles.items()}
    if system:
        links |= {_SYSTEM_CUDA: cuda} if cuda else {}
        files |= {"/etc/profile.d/gpulab.sh": profiles["sh"], "/etc/fish/conf.d/gpulab.fish": profiles["fish"]}
        files |= {"/etc/conda/condarc.d/gpulab.yml": condarc}
    lines = scripts.startup_lines(paths.root) if system else {}
    return _switch(SHARED, builds, None, links=links, files=files, lines=lines)
