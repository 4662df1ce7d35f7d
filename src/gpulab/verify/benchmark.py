"""The benchmark on the controller: what a host is asked to measure, and what its answer means."""

import base64
import json
import re
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, cast

from gpulab.base.errors import GpulabError, InputError
from gpulab.base.text import listed, size
from gpulab.instack import frameworks
from gpulab.instack.benchmark import BUSY_MIB, BUSY_PERCENT, MARK
from gpulab.instack.frameworks import needs_gpu
from gpulab.verify.seen import Stage
from gpulab.verify.taken import was_kept_out

Json = Mapping[str, Any]
Kind = Literal["cpu", "gpu"]
LARGEST_MNIST = 64 * 10**6  # The whole of MNIST, not compressed, is 55 MB.
_ARRAYS = ("x_train", "y_train", "x_test", "y_test")
_FAILED = "failed: "


@dataclass(frozen=True)
class Device:
    kind: Kind
    name: str
    seconds: float | None = None
    runs: list[float] = field(default_factory=list)
    laps: list[float] = field(default_factory=list)
    accuracy: float | None = None
    skipped: str = ""


@dataclass(frozen=True)
class Benchmark:
    stack: str
    tensorflow: str  # The framework's version. Saved results know it by this name.
    data: Literal["generated", "mnist"]
    steps: int
    devices: list[Device]  # The GPUs, then the CPU.
    framework: str = frameworks.DEFAULT
    note: str = ""

    def as_json(self) -> dict[str, Any]:
        run = {"data": self.data, "steps": self.steps, "devices": [asdict(each) for each in self.devices]}
        return {"stack": self.stack, self.framework: self.tensorflow, **run}

    def _titled(self) -> list[tuple[str, Device]]:
        *gpus, cpu = self.devices
        return [*((f"GPU {index}" if len(gpus) > 1 else "GPU", gpu) for index, gpu in enumerate(gpus)), ("CPU", cpu)]

    @property
    def failures(self) -> list[str]:
        return [f"{title} {each.skipped}" for title, each in self._titled() if each.skipped.startswith(_FAILED)]

    @property
    def result(self) -> str:
        if self.failures:
            return "FAILED"
        cpu, parts = self.devices[-1].seconds, []
        for title, each in self._titled():
            speed_up = f" ({cpu / each.seconds:.1f}x)" if each.kind == "gpu" and each.seconds and cpu else ""
            parts.append(f"{title} not measured" if each.skipped else f"{title} {each.seconds:.1f} s{speed_up}")
        return ", ".join(parts)

    @property
    def advice(self) -> str:
        skipped = [f"{title}: {each.skipped}" for title, each in self._titled() if each.skipped]
        return " ".join(self.failures or [*skipped, self.note]).strip()

    def lines(self) -> list[str]:
        framework = frameworks.ADAPTERS[self.framework].TITLE
        lines = [f"{self.stack}, {framework} {self.tensorflow}, {self.steps} steps on {self.data} data"]
        for title, each in self._titled():
            named = f"{title} ({each.name})" if each.name else title
            if each.skipped:
                lines.append(f"  {named}: not measured: {each.skipped}")
                continue
            runs, laps = (" ".join(f"{seconds:.2f}" for seconds in times) for times in (each.runs, each.laps))
            lines.append(f"  {named}: {each.seconds:.2f} s, the mean of {runs}; accuracy {each.accuracy:.3f}")
            lines.append(f"    each 50 steps: {laps}")
        return lines


def _count(value: object, variable: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", str(value)):
        raise InputError(f"{variable} cannot be '{value}'.", "Give a whole number from 1 to 999999.")
    return int(str(value))


def _mnist(path: Path) -> str:
    fix = "Give the mnist.npz that Keras downloads, or leave benchmark_mnist out."
    try:
        if (length := path.stat().st_size) > LARGEST_MNIST:
            raise InputError(f"benchmark_mnist: {path} has {size(length)}, which is more than MNIST.", fix)
        with zipfile.ZipFile(path) as archive:
            missing = [name for name in _ARRAYS if f"{name}.npy" not in archive.namelist()]
        if missing:
            raise InputError(f"benchmark_mnist: {path} lacks {listed(missing)}.", fix)
        return base64.b64encode(path.read_bytes()).decode()
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"benchmark_mnist: cannot read {path} on the controller: {error}.", fix) from None


def request(stack: Json, expect: Json, steps: object, runs: object, mnist: str | None) -> dict[str, Any]:
    return {
        "steps": _count(steps, "benchmark_steps"),
        "runs": _count(runs, "benchmark_runs"),
        "mnist": _mnist(Path(mnist).expanduser()) if mnist else "",
        "framework": frameworks.name_in(stack["versions"]),
        "gpu": needs_gpu(stack),
        "only": expect.get("only"),
        **{key: expect[key] for key in ("compute", "ignored")},
    }


def _device(kind: Kind, seen: Json) -> Device:
    name = seen["name"]
    if "busy" in seen:
        return Device(kind, name, skipped=f"busy: {seen['busy']}.")
    if "error" in seen:
        if was_kept_out(cast(Stage, seen)):
            return Device(kind, name, skipped="busy: another job took it during the run.")
        return Device(kind, name, skipped=_FAILED + " ".join(seen["error"].split())[:600])
    if "runs" not in seen:
        return Device(kind, name, skipped="it is switched off by gpulab_verify_compute.")
    # Its own process has ended. The load is not asked, since nvidia-smi gives that of the last second.
    if any(card["held_mib"] >= BUSY_MIB for card in seen.get("cards", [])):
        return Device(kind, name, skipped="busy: another job started on it during the run.")
    totals = [sum(laps) for laps in seen["runs"]]
    laps = [round(fmean(lap), 4) for lap in zip(*seen["runs"], strict=True)]
    return Device(kind, name, round(fmean(totals), 4), [round(each, 4) for each in totals], laps, seen["accuracy"])


def read(stack: Json, asked: Json, output: str) -> Benchmark:
    if MARK not in output:
        raise GpulabError(f"{stack['name']}: the benchmark did not run: {output[-400:]}", "Run playbooks/verify.yml.")
    seen = json.loads(output.rpartition(MARK)[2].splitlines()[0])
    absent = "no GPU answers on this host." if needs_gpu(stack) else "this is a CPU stack."
    gpus = [_device("gpu", gpu) for gpu in seen["gpus"]] or [Device("gpu", "", skipped=absent)]
    cpu, note = _device("cpu", seen["cpu"]), ""
    if (others := seen["cpu"].get("others_percent", 0)) >= BUSY_PERCENT:
        why = f"other programs had {others}% of the processor."
        if any(gpu.seconds for gpu in gpus):  # The speed-up would be too high.
            cpu = Device("cpu", cpu.name, skipped=f"busy: {why}")
        else:
            note = f"This is the CPU's time while {why}"
    data: Literal["generated", "mnist"] = "mnist" if asked["mnist"] else "generated"
    framework = frameworks.name_in(stack["versions"])
    return Benchmark(stack["name"], stack["versions"][framework], data, asked["steps"], [*gpus, cpu], framework, note)
