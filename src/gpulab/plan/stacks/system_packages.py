"""The system's packages that a host's stacks need: those that they list, and those that the catalog knows of."""

from collections.abc import Iterable, Iterator

from gpulab.base.errors import GpulabError
from gpulab.base.text import listed
from gpulab.catalog import Catalog, SystemNeed
from gpulab.plan.choose import Chosen
from gpulab.plan.host import Host
from gpulab.plan.model import Plan
from gpulab.plan.stacks.verification import named_packages
from gpulab.versions_file.model import VersionsFile


def questions(file: VersionsFile, catalog: Catalog) -> dict[str, list[str]]:
    """What a look has to find out for `add`."""
    return {
        "needs": sorted({need.name for needs in catalog.system_needs.values() for need in needs}),
        "packages": sorted({name for spec in file.stacks.values() for name in spec.system_packages}),
    }


def _unmet(host: Host, chosen: Chosen) -> Iterator[tuple[str, SystemNeed]]:
    from_conda = {file.package[0] for file in chosen.entry.python}
    for package in sorted(chosen.entry.packages.keys() - set(chosen.stack.spec.skip_imports)):
        for need in host.catalog.system_needs.get(package, []):
            is_absent = need.name in host.facts.lacks if host.facts.os == "linux" else ".so" not in need.name
            if is_absent and need.conda not in from_conda:
                yield package, need


def add(host: Host, plan: Plan, stacks: Iterable[Chosen]) -> None:
    facts = host.facts
    for chosen in stacks:
        spec, unmet = chosen.stack.spec, list(_unmet(host, chosen))
        listed_ = [name for name in spec.system_packages if name in facts.lacks_packages and facts.has_apt]
        wanted = {**{need.apt: f"{need.apt} (for {package})" for package, need in unmet}, **{n: n for n in listed_}}
        if host.settings.system and facts.has_apt:
            if new := [name for name in wanted if name not in plan.system_packages]:
                plan.system_packages += new
                plan.changes.append(f"{spec.name}: install {listed(wanted[name] for name in new)} with apt")
        elif wanted:
            ways = [f"Have an administrator run: sudo apt install {' '.join(wanted)}"] * facts.has_apt
            if unmet and not listed_:
                ways.append(f"Add to its conda_packages: {', '.join(dict.fromkeys(need.conda for _, need in unmet))}")
            cause, fix = f"{spec.name} needs {listed(wanted.values())}.", ". Or: ".join(ways) + "."
            named = named_packages(spec, facts.os, chosen.entry.versions["python"])
            # Windows is not asked what it has, and a package that only came along may never be used.
            if facts.os == "linux" and (listed_ or any(package in named for package, _ in unmet)):
                raise GpulabError(f"{cause} gpulab cannot install that on this host.", fix)
            if facts.os == "linux" or any(package in named for package, _ in unmet):
                plan.notices.append(f"{cause} {fix}")
