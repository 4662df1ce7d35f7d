"""The builds that a stack needs. A build is named by its content and a generation."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch

from gpulab import instack
from gpulab.base.errors import GpulabError
from gpulab.base.files import fingerprint
from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.build.variables import for_cards
from gpulab.fetch.file import File, Files, package_of
from gpulab.host.steps import Overlay, Package, Recipe, Texts, key_of
from gpulab.lock.built import STACK, installed
from gpulab.lock.model import LockedStack, identity
from gpulab.plan import installers
from gpulab.plan.choose import Chosen
from gpulab.plan.host import Host
from gpulab.plan.model import Delivery, Plan, RoleName, file_of
from gpulab.plan.stacks import cuda_layout, hooks
from gpulab.plan.steps import Description, RefreshStep
from gpulab.versions_file.model import FRAMEWORKS, StackSpec

_KERAS_BACKENDS = {"pytorch": "torch", "jax": "jax"}
# Of a Python's package: the program that starts whichever Python its pyvenv.cfg names, and pip, with a launcher.
_LAUNCHERS = ("Lib/venv/scripts/nt/python.exe", "pip-*.whl")


def title(stack: Description) -> str:
    return next(f"{name} {stack['versions'][key]}" for key, name in FRAMEWORKS.items() if key in stack["versions"])


def _settings(entry: LockedStack, spec: StackSpec) -> list[object]:
    """What else decides an environment. The last part is there only if it says something, so stored names hold."""
    compiled = [{each.package: each.against} for each in entry.sources if each.against and STACK not in each.against]
    return [spec.env, spec.gpu_memory, *compiled, *filter(None, [entry.nvcc and entry.architectures])]


def wanted_id(entry: LockedStack, spec: StackSpec) -> str:
    """Changes when the stack's lock or its settings do."""
    return fingerprint(identity(entry.toolkit, entry.cudnn, entry.python, entry.wheels), *_settings(entry, spec))


class Builder:
    """Adds to a plan the steps for whatever the host lacks."""

    def __init__(self, host: Host, plan: Plan, withdrawn: Sequence[Description] = ()) -> None:
        self.host, self.plan, self.paths, self.withdrawn = host, plan, host.paths, withdrawn
        self.planned: set[str] = set()
        self.uses_nvidia = False
        self._stored = set(host.facts.store)

    def _name(self, kind: str, content: str) -> tuple[str, bool]:
        """The build to use, and whether this call has to plan it."""
        facts = self.host.facts
        # A build that a name points to is never built over, even if its record was lost.
        taken = {*facts.builds, *facts.pruned, *facts.names.values()}
        taken.update(*(each["builds"] for each in facts.published.values()))
        pattern = re.compile(rf"{kind}-{content}-([0-9]+)")
        generations = sorted(int(found[1]) for name in taken if (found := pattern.fullmatch(name)))
        names = [f"{kind}-{content}-{generation}" for generation in generations]
        if usable := [name for name in names if facts.usable(name)]:
            return usable[-1], False
        name = f"{kind}-{content}-{max(generations, default=0) + 1}"
        is_new = name not in self.planned
        self.planned.add(name)
        return name, is_new

    def _packages(self, role: RoleName, files: Files, parts: Sequence[str] = ()) -> list[Package]:
        """Also plans to send those that the host lacks."""
        packages = [package_of(file, parts) for file in files]
        lacking = (each for each in zip(files, packages, strict=True) if key_of(each[1]) not in self._stored)
        self.plan.deliveries += [Delivery(role, file, package) for file, package in lacking]
        return packages

    def _installer(self, file: File) -> str:
        self.plan.deliveries.append(Delivery("cuda_toolkit", file, None))
        return self.paths.cached(file.place)

    def _add(
        self,
        build: str,
        packages: list[Package],
        files: Texts,
        uses: Sequence[str] = (),
        overlay: Overlay | None = None,
    ) -> None:
        found = (file_of(each).package for each in packages if each["kind"] == "conda")
        python, launchers = dict(found).get("python", ""), None
        if python and self.paths.windows:
            source = tuple(file for file in self.host.lock.tools["windows"].programs if file.package[0] == "python")
            (launchers,) = self._packages("conda_env", source, _LAUNCHERS)
        recipe = Recipe(
            build=build,
            packages=packages,
            python=python,
            launchers=launchers,
            overlay=overlay,
            files=files,
            uses=[*filter(None, uses)],
        )
        self.plan.recipes.append(recipe)

    def conda(self) -> str:
        files = self.host.lock.tools[self.host.facts.os].conda
        name, is_new = self._name("conda", identity(files))
        own = hooks.of_conda(self.paths, dict(file.package for file in files)["python"])
        if is_new:
            # conda's default channel has licence terms of its own.
            condarc = f"channels: [conda-forge]\nenvs_dirs: ['{self.paths.under_root('envs')}']\n"
            self._add(name, self._packages("conda_env", files), {".condarc": condarc, **own})
        else:
            self._refresh(name, own)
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
        self.plan.builds.setdefault(chosen.name, []).extend(stack["builds"])
        if entry.variant:
            stack["variant"] = entry.variant
        if entry.nvcc:
            stack["nvcc_for"] = list(entry.architectures)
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
                self._windows_toolkit(chosen.name, cuda, entry.toolkit[0], source, required)
            extras = tuple(file for file in entry.toolkit if file.source == "pypi")
            picks = cuda_layout.archive_picks(os)
            expected = ["include/cudnn.h", *(f"{instack.LIBRARY_FOLDER[os]}/{each}" for each in required)]
            self._add(
                overlay,
                self._packages("cudnn", entry.cudnn + extras, [pick["pattern"] for pick in picks]),
                cuda_layout.own_files(self.paths, entry, source, self.paths.build(overlay), chosen.name),
                [toolkit],
                {"toolkit": source, "links": links, "picks": picks, "expected": expected},
            )
        return toolkit, overlay

    def _toolkit(self, chosen: Chosen, cuda: Version) -> str:
        files = tuple(file for file in chosen.entry.toolkit if file.source != "pypi")
        name, is_new = self._name("toolkit", identity(files))
        if not is_new:
            return name
        self.uses_nvidia = True
        if chosen.entry.cuda_source == "conda-forge":
            self._add(name, self._packages("cuda_toolkit", files), {})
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
                "installer": self._installer(files[0]),
                "arguments": installers.runfile_arguments(cuda, self.paths.build(name)),
                "unpack_perl_module": cuda.major == 8,
            }
        )
        return name

    def _windows_toolkit(self, stack: str, cuda: Version, file: File, folder: str, libraries: list[str]) -> None:
        """NVIDIA's installer has one place for each version. A toolkit that is there and whole is only read."""
        facts = self.host.facts
        wanted = ["nvcc.exe", *(pattern for pattern in libraries if not pattern.startswith("cudnn"))]
        present = facts.toolkits.get(str(cuda.series), [])
        missing = [pattern for pattern in wanted if not any(fnmatch(name.lower(), pattern) for name in present)]
        creates = [
            self.paths.native(folder, "extras/CUPTI/lib*" if "cupti" in each else "bin", each) for each in wanted
        ]
        job = installers.windows_toolkit_job(cuda, self.paths.cached(file.place), creates)
        self.plan.builds.setdefault(stack, []).append(job["job"])
        if job["job"] in self.planned or not (missing or job["job"] in facts.installer_jobs):
            return
        if not self.host.settings.system:
            raise GpulabError(
                f"{folder} lacks {listed(missing)}, and NVIDIA's installer needs an administrator.",
                "Set gpulab_system: true, or install that toolkit yourself.",
            )
        self.planned.add(job["job"])
        self._installer(file)
        self.plan.installer_toolkits.append(job)

    def _recorded_environment(self, wanted: str, overlay: str) -> str:
        """Some stored builds are named after the text of their hooks too, and are found only by their records."""
        facts = self.host.facts
        stacks = (each for record in facts.published.values() for each in (record["stack"], record["previous"]) if each)
        same = (
            each["env"] for each in (*stacks, *self.withdrawn) if (each["wanted"], each["cuda"]) == (wanted, overlay)
        )
        return next(filter(facts.usable, same), "")

    def _environment(self, chosen: Chosen, overlay: str, libraries: list[cuda_layout.Library]) -> str:
        entry, paths, spec = chosen.entry, self.paths, chosen.stack.spec
        if name := self._recorded_environment(wanted_id(entry, spec), overlay):
            return name
        content = fingerprint(identity(entry.python, entry.wheels), overlay, *_settings(entry, spec))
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
            **({"NVCC": for_cards(entry.architectures)} if entry.nvcc else {}),
        }
        files = hooks.files(paths, name, overlay, python)
        text = "".join(f"{key} = {value!a}\n" for key, value in settings.items())
        files[f"{hooks.site_packages(paths, python)}/_gpulab_settings.py"] = text
        self.uses_nvidia |= entry.cuda_source == "wheels" and "cuda" in entry.versions
        packages = self._packages("conda_env", entry.python) + self._packages("tensorflow", installed(entry, paths.os))
        self._add(name, packages, files, [overlay])
        return name

    def refresh(self, stack: Description) -> bool:
        """Plan to update the hooks and the manifests of the builds that exist. Tells whether a hook changes."""
        env = stack["env"]
        wanted = hooks.files(self.paths, env, stack["cuda"], stack["versions"]["python"])
        changed = [self._refresh(build, wanted if build == env else {}) for build in stack["builds"]]
        return any(changed)

    def refresh_unnamed(self) -> None:
        """The builds that users' environments keep, whose hook then tells their owners how to move."""
        facts = self.host.facts
        for build in sorted({each["build"] for each in facts.kept} & facts.hooks.keys()):
            self._refresh(build, hooks.of_unnamed(facts.hooks[build]))

    def _refresh(self, build: str, wanted: Texts) -> bool:
        facts = self.host.facts
        if not facts.usable(build):
            return False
        files = hooks.outdated(wanted, facts.hooks[build]) if build in facts.hooks else {}
        step: RefreshStep = {"build": build, "files": files}
        if (files or build in facts.stale_manifests) and step not in self.plan.refreshes:
            self.plan.refreshes.append(step)
        return bool(files)
