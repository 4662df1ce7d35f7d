"""One look at a host, as the host program returns it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from gpulab.base.errors import GpulabError
from gpulab.base.systems import OS
from gpulab.catalog import Catalog, Gpu
from gpulab.host.steps import Package
from gpulab.plan import smi
from gpulab.plan.records import as_on_disk, pass_key, passes_by_name
from gpulab.plan.steps import Description, Pass

RECORD_FORMAT = 1
Record = dict[str, Any]
# Windows lists the desktop's own processes among those that use the GPU.
_DESKTOP = re.compile(r"^[a-z]:\\(windows|program files\\windowsapps)\\|^\[", re.IGNORECASE)


@dataclass(frozen=True)
class HostFacts:
    os: OS
    root: str
    distribution: str = ""  # The ID of os-release; "workstation" or "server" on Windows.
    release: str = ""  # Its VERSION_ID; on Windows, 10.0.BUILD.
    machine: str = "x86_64"
    glibc: str = ""
    powershell: str = ""
    wsl: bool = False
    avx: bool = True
    laptop: bool = False
    privileged: bool = True
    root_owner: str = ""  # Set when someone who is no administrator could change the root.
    free_bytes: int = 0
    system_free_bytes: int = 0
    boot_id: str = ""
    pci_gpus: list[str] = field(default_factory=list)
    smi_status: int | None = None
    smi_output: str = ""
    smi_fields: list[str] = field(default_factory=list)  # The columns of smi_output.
    jobs: list[Record] = field(default_factory=list)  # The processes that compute on a GPU: pid, name, user, mib.
    users: list[str] = field(default_factory=list)
    foreign_cuda: str = ""  # A CUDA that someone else has made the system's.
    foreign_cuda_is_folder: bool = False
    # Linux
    kernel: str = ""
    secure_boot: bool = False
    module_refused: bool = False  # By the kernel, for its signature.
    inhibitors: list[str] = field(default_factory=list)  # The programs that block a shutdown, with their reasons.
    nouveau: bool = False  # Or its successor, nova_core.
    nouveau_blocked: bool = False
    module_loaded: str = ""
    module_built: bool = False
    runfile_driver: bool = False
    driver_packages: dict[str, Record] = field(default_factory=dict)  # By name: version, held.
    pci_slots: list[Record] = field(default_factory=list)  # For each of pci_gpus: address, driver.
    nvswitch: bool = False
    smi_remaps: str = ""  # CSV: bus address, whether a row remap failed, whether one is pending.
    smi_list: str = ""  # What `nvidia-smi -L` printed, on a host with MIG.
    xid_lines: list[str] = field(default_factory=list)
    next_kernel: str = ""  # A newer kernel that was installed since the boot.
    next_module_built: bool = False
    kernel_packages: dict[str, str] = field(default_factory=dict)  # The installed metapackages, with their versions.
    driver_settings: dict[str, str] = field(default_factory=dict)  # By path: what gpulab wrote for the driver.
    driver_updates: Record = field(default_factory=dict)  # The state of the program plan/driver/updates.py.
    services: Record = field(default_factory=dict)  # See gpu_facts._services. Empty without systemd.
    missing_for_runfiles: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)  # Of the libraries and programs that the look asked about.
    lacks_packages: list[str] = field(default_factory=list)  # The same, of apt's packages.
    has_apt: bool = False
    # Windows
    long_paths: bool = True
    smart_app_control: bool = False
    program_files: str = "C:\\Program Files"
    toolkits: dict[str, list[str]] = field(default_factory=dict)  # By series: the files of its bin and CUPTI folders.
    lacks_python: bool = False  # gpulab's own is missing or damaged.
    installer_jobs: list[str] = field(default_factory=list)  # Installers whose result nobody has read.
    # gpulab's own records
    builds: dict[str, str] = field(default_factory=dict)  # Complete builds, each with its damage or "".
    passes: dict[str, Pass] = field(default_factory=dict)  # The last verification of each build under each name.
    published: dict[str, Record] = field(default_factory=dict)
    hooks: dict[str, dict[str, str]] = field(default_factory=dict)  # By build and path: the hash of each hook.
    # The damaged builds that can be repaired where they are, each with the packages that have to be sent for that.
    mendable: dict[str, list[Package]] = field(default_factory=dict)
    packages: dict[str, list[list[str]]] = field(default_factory=dict)  # Of live builds: source, name and hash.
    store: list[str] = field(default_factory=list)  # The keys of the packages that the host has.
    origins: str = ""  # JSON: see origins.py.
    pruned: list[str] = field(default_factory=list)  # Builds of which only a Python or users' files are left.
    kept: list[Record] = field(default_factory=list)  # Users' environments on old builds: see host/kept.py.
    unsealed: list[str] = field(default_factory=list)  # Builds with no manifest.
    stale_manifests: list[str] = field(default_factory=list)  # Of intact builds: with old file times, or no hashes.
    names: dict[str, str] = field(default_factory=dict)  # The build that each stack's name really leads to.
    unreadable: list[str] = field(default_factory=list)  # Records, such as published/main.
    newer_records: bool = False
    foreign_entries: list[str] = field(default_factory=list)  # Someone else's, in the root, under gpulab's names.
    foreign_commands: list[str] = field(default_factory=list)  # The same, in /usr/bin.
    has_records: bool = False
    driver_record: Record = field(default_factory=dict)
    leftovers: bool = False  # An earlier run left its downloads behind.
    serial: str = ""  # Changes with every step that any run takes on the host.

    @classmethod
    def from_module(cls, result: Mapping[str, Any]) -> "HostFacts":
        facts = cls(**{each.name: result[each.name] for each in fields(cls) if each.name in result})
        records = [*facts.passes.values(), *facts.published.values(), facts.driver_record]
        if facts.newer_records or any(record.get("format", RECORD_FORMAT) != RECORD_FORMAT for record in records):
            raise GpulabError(f"The records in {facts.root} were written by a newer gpulab.", "Upgrade gpulab.")
        published = {name: as_on_disk(each, facts.names.get(name)) for name, each in facts.published.items()}
        return replace(facts, published=published, passes=passes_by_name(facts.passes, published))

    @cached_property
    def smi(self) -> smi.Smi:
        return smi.parse(self.smi_status, self.smi_output, self.smi_fields, self.module_loaded)

    def gpus(self, catalog: Catalog) -> list[Gpu]:
        """From the PCI bus, so that a card is found before its driver. WSL2 shows its GPUs to the driver alone."""
        return list(smi.on_the_bus(catalog, self.pci_gpus, self.pci_slots, self.smi))

    @property
    def compute_jobs(self) -> list[Record]:
        return [job for job in self.jobs if not _DESKTOP.search(job["name"])]

    def intact(self, build: str) -> bool:
        return self.builds.get(build) == ""

    def usable(self, build: str) -> bool:
        """Intact, or about to be repaired."""
        return self.intact(build) or build in self.mendable

    def last_verification(self, stack: Description) -> Pass:
        return self.passes.get(pass_key(stack["env"], stack["name"]), {})
