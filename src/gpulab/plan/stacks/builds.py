"""The builds that a stack needs. A build is named by its content and a generation, and is never changed."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch

from gpulab import instack
from gpulab.base.errors import GpulabError
from gpulab.base.files import fingerprint
from gpulab.base.systems import FIRST_PYTHON_FOR_UV
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.fetch.file import File, Files
from gpulab.lock.model import LockedStack, identity
from gpulab.plan import installers
from gpulab.plan.choose import Chosen
from gpulab.plan.host import Host
from gpulab.plan.stacks import cuda_layout, hooks, instack_files
from gpulab.plan.stacks.offers import Offers
from gpulab.plan.step_types import Description as Description
from gpulab.plan.step_types import RefreshStep
from gpulab.plan.steps import Plan
from gpulab.versions_file.model import FRAMEWORKS, StackSpec

_KERAS_BACKENDS = {"pytorch": "torch", "jax": "jax"}


def title(stack: Description) -> str:
    return next(f"{name} {stack['versions'][key]}" for key, name in FRAMEWORKS.items() if key in stack["versions"])


def wanted_id(entry: LockedStack, spec: StackSpec) -> str:
    """Changes when the stack's lock or its settings do."""
    return fingerprint(identity(entry.toolkit, entry.cudnn, entry.python, entry.wheels), spec.env, spec.gpu_memory)


class Builder:
    """Adds to a plan the steps for whatever the host lacks."""

    def __init__(self, host: Host, plan: Plan, withdrawn: Sequence[Description] = ()) -> None:
        self.host, self.plan, self.paths, self.withdrawn = host, plan, host.paths, withdrawn
        self.planned: set[str] = set()
        self.uses_nvidia = False
        self.offers = Offers(host.facts)

    def _name(self, kind: str, content: str) -> tuple[str, bool]:
        """The build to use, and whether this call has to plan it."""
        facts = self.host.facts
        # A build that a name points to is never built over, even if its record was lost.
        taken = {*facts.builds, *facts.pruned, *facts.names.values()}
        taken.update(*(each["builds"] for each in facts.published.values()))
        pattern = re.compile(rf"{kind}-{content}-([0-9]+)")
        generations = sorted(int(found[1]) for name in taken if (found := pattern.fullmatch(name)))
        names = [f"{kind}-{content}-{generation}" for generation in generations]
        if intact := [name for name in names if facts.intact(name)]:
            return intact[-1], False
        name = f"{kind}-{content}-{max(generations, default=0) + 1}"
        is_new = name not in self.planned
        self.planned.add(name)
        return name, is_new

    def _deliver(self, files: Files) -> list[str]:
        self.plan.files += [file for file in files if file not in self.plan.files]
        self.plan.programs = list(self.host.lock.tools[self.host.facts.os].programs)
        self.plan.kept = sorted(self.offers.archives)
        return [self.paths.cached(file.place) for file in files]

    def conda(self) -> str:
        files = self.host.lock.tools[self.host.facts.os].conda
        name, is_new = self._name("conda", identity(files))
        if is_new:
            # conda's default channel has licence terms of its own.
            condarc = f"channels: [conda-forge]\nenvs_dirs: ['{self.paths.under_root('envs')}']\n"
            self.plan.conda.append({"build": name, "packages": self._deliver(files), "files": {".condarc": condarc}})
        elif name in self.host.facts.stale_manifests:
            self.plan.refreshes.append({"build": name, "files": {}})
        return name

    def stack(self, chosen: Chosen) -> Description:
        entry = chosen.entry
        cudnn = None if entry.cuda_source == "wheels" else entry.version("cudnn")
        toolkit, overlay = self._cuda(chosen) if cudnn else ("", "")
        libraries = cuda_layout.libraries(self.paths.os, cudnn) if cudnn else []
        env = self._environment(chosen, overlay, libraries)
        stack: Description = {
            "name": chosen.name,
            "wanted": wanted_id(entry, chosen.stack.spec),
            "versions": entry.versions,
            "env": env,
            "cuda": overlay,
            "builds": [build for build in (toolkit, overlay, env) if build],
            "libraries": [library.pattern for library in libraries if library.required],
            "nvcc": cuda_layout.has_nvcc(entry),
            "ptxas": cuda_layout.has_ptxas(entry),
        }
        if entry.variant:
            stack["variant"] = entry.variant
        return stack

    def _cuda(self, chosen: Chosen) -> tuple[str, str]:
        entry, os = chosen.entry, self.paths.os
        cuda, cudnn = Version(entry.versions["cuda"]), Version(entry.versions["cudnn"])
        required = [library.pattern for library in cuda_layout.libraries(os, cudnn) if library.required]
        by_installer = os == "windows" and entry.cuda_source == "nvidia"
        toolkit = "" if by_installer else self._toolkit(chosen, cuda)
        source = self.paths.build(toolkit)
        if by_installer:
            source = f"{self.host.facts.program_files}\\NVIDIA GPU Computing Toolkit\\CUDA\\v{cuda.series}"
        links = cuda_layout.toolkit_links(os, entry, chosen.stack.build.cuda)
        overlay, is_new = self._name("cuda", fingerprint(toolkit, identity(entry.toolkit, entry.cudnn), links))
        if is_new:
            self.uses_nvidia = True
            if by_installer:
                self._windows_toolkit(cuda, entry.toolkit[0], source, required)
            extras = tuple(file for file in entry.toolkit if file.source == "pypi")
            self.plan.overlays.append(
                {
                    "build": overlay,
                    "uses": [toolkit] if toolkit else [],
                    "toolkit": source,
                    "links": links,
                    "archives": self._deliver(entry.cudnn + extras),
                    "picks": cuda_layout.archive_picks(os),
                    "files": cuda_layout.own_files(self.paths, entry, source, self.paths.build(overlay), chosen.name),
                    "expected": ["include/cudnn.h", *(f"{instack.LIBRARY_FOLDER[os]}/{each}" for each in required)],
                }
            )
        return toolkit, overlay

    def _toolkit(self, chosen: Chosen, cuda: Version) -> str:
        files = tuple(file for file in chosen.entry.toolkit if file.source != "pypi")
        name, is_new = self._name("toolkit", identity(files))
        if not is_new:
            return name
        self.uses_nvidia = True
        if chosen.entry.cuda_source == "conda-forge":
            # A -dev package links to another's libraries, and micromamba hashes those that are there already.
            in_order = tuple(sorted(files, key=lambda file: "-dev-" not in file.base_name))
            self.plan.conda_toolkits.append({"build": name, "packages": self._deliver(in_order)})
            return name
        # The installers are in Perl up to 10.0, and link libxml2 after that.
        needed = "perl" if cuda < Version("10.1") else "libxml2"
        facts = self.host.facts
        if needed in facts.missing_for_runfiles:
            # From 25.10 on, Ubuntu's libxml2 is of a later series than the installers link.
            gone = needed == "libxml2" and facts.distribution == "ubuntu" and Version(facts.release) >= Version("25.10")
            raise GpulabError(
                f"NVIDIA's CUDA {cuda.series} installer needs {needed}, which this host lacks.",
                f"{'Set' if gone else f'Install it (sudo apt install {needed}), or set'} cuda_source: conda-forge.",
            )
        self.plan.runfile_toolkits.append(
            {
                "build": name,
                "installer": self._deliver(files)[0],
                "arguments": installers.runfile_arguments(cuda, self.paths.build(name)),
                "unpack_perl_module": cuda.major == 8,
            }
        )
        return name

    def _windows_toolkit(self, cuda: Version, file: File, folder: str, libraries: list[str]) -> None:
        """NVIDIA's installer has one place for each version. A toolkit that is there and whole is only read."""
        facts = self.host.facts
        wanted = ["nvcc.exe", *(pattern for pattern in libraries if not pattern.startswith("cudnn"))]
        present = facts.toolkits.get(str(cuda.series), [])
        missing = [pattern for pattern in wanted if not any(fnmatch(name.lower(), pattern) for name in present)]
        creates = [
            self.paths.native(folder, "extras/CUPTI/lib*" if "cupti" in each else "bin", each) for each in wanted
        ]
        job = installers.windows_toolkit_job(cuda, self.paths.cached(file.place), creates)
        if job["job"] in self.planned or not (missing or job["job"] in facts.installer_jobs):
            return
        if not self.host.settings.system:
            raise GpulabError(
                f"{folder} lacks {listed(missing)}, and NVIDIA's installer needs an administrator.",
                "Set gpulab_system: true, or install that toolkit yourself.",
            )
        self.planned.add(job["job"])
        self._deliver((file,))
        self.plan.installer_toolkits.append(job)

    def _recorded_environment(self, wanted: str, overlay: str) -> str:
        """Some stored builds are named after the text of their hooks too, and are found only by their records."""
        facts = self.host.facts
        stacks = (each for record in facts.published.values() for each in (record["stack"], record["previous"]) if each)
        same = (
            each["env"] for each in (*stacks, *self.withdrawn) if (each["wanted"], each["cuda"]) == (wanted, overlay)
        )
        return next(filter(facts.intact, same), "")

    def _environment(self, chosen: Chosen, overlay: str, libraries: list[cuda_layout.Library]) -> str:
        entry, paths, spec = chosen.entry, self.paths, chosen.stack.spec
        if name := self._recorded_environment(wanted_id(entry, spec), overlay):
            return name
        content = fingerprint(identity(entry.python, entry.wheels), overlay, spec.env, spec.gpu_memory)
        name, is_new = self._name("env", content)
        if not is_new:
            return name
        python, framework = entry.versions["python"], entry.framework
        backend = {"KERAS_BACKEND": _KERAS_BACKENDS[framework]} if framework in _KERAS_BACKENDS else {}
        settings = {
            "ROOT": paths.root,
            "BUILD": paths.build(name),
            "CUDA": paths.build(overlay) if overlay else "",
            "LIBRARIES": [tuple(library) for library in libraries],
            "ENV": backend | spec.env,
            "GPU_MEMORY": spec.gpu_memory,
            "FRAMEWORK": framework,
            "GPU": "cuda" in entry.versions,
        }
        files = hooks.files(paths, name, overlay, python)
        text = "".join(f"{key} = {value!a}\n" for key, value in settings.items())
        files[f"{hooks.site_packages(paths, python)}/_gpulab_settings.py"] = text
        self.uses_nvidia |= entry.cuda_source == "wheels" and "cuda" in entry.versions
        self._packages(name, entry, files, [overlay] if overlay else [])
        return name

    def _packages(self, name: str, entry: LockedStack, files: dict[str, str], uses: list[str]) -> None:
        python, plan = entry.versions["python"], self.plan
        paths = {file: self.paths.cached(file.place) for file in entry.wheels}
        too_old_for_uv = Version(python) < FIRST_PYTHON_FOR_UV
        pip = [file for file in entry.wheels if too_old_for_uv and file.package[0] == "pip"]  # It runs from its wheel.
        reused = [file for file in entry.wheels if file not in pip and self.offers.has_wheel(file, python)]
        plan.reused += [file for file in reused if file not in plan.reused]
        # A later build takes from an earlier one of this run.
        new = [paths[file] for file in entry.wheels if file not in reused and file not in plan.files]
        wheels = [path for path in new if path.endswith(".whl")]
        if wheels and not (too_old_for_uv or self.paths.windows):
            plan.unpack.append({"build": name, "python": python, "wheels": wheels})
        self._deliver(tuple(file for file in entry.wheels if file not in reused))
        conda = self._deliver(entry.python)
        plan.reuse[name] = {
            "donors": [*plan.reuse, *self.offers.builds],
            "identities": {path: file.identity for file, path in paths.items()},
            "keep": conda + [path for file, path in paths.items() if file in pip or not path.endswith(".whl")],
        }
        plan.pythons.append({"build": name, "packages": conda})
        plan.wheels.append(
            {
                "build": name,
                "packages": list(paths.values()),
                "pip": "".join(paths[file] for file in pip),
                "finisher": instack_files.finisher(),
                "files": files,
                "uses": uses,
            }
        )

    def refresh(self, stack: Description) -> bool:
        """Plan to update the hooks and the manifests of the builds that exist. Tells whether a hook changes."""
        facts, files = self.host.facts, {}
        if facts.intact(env := stack["env"]) and env in facts.hooks:
            wanted = hooks.files(self.paths, env, stack["cuda"], stack["versions"]["python"])
            files = hooks.outdated(wanted, facts.hooks[env])
        for build in filter(facts.intact, stack["builds"]):
            step: RefreshStep = {"build": build, "files": files if build == env else {}}
            if (step["files"] or build in facts.stale_manifests) and step not in self.plan.refreshes:
                self.plan.refreshes.append(step)
        return bool(files)
