"""Judging what the probe saw. Each check is passed, failed or not checked.

A stack with no overlay is judged with the standard library alone, since `scripts/test gpu` has nothing else.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gpulab.base.text import listed
from gpulab.base.version import Version
from gpulab.instack import frameworks
from gpulab.instack.frameworks import needs_gpu
from gpulab.instack.probe import MARK
from gpulab.instack.smi import why_taken
from gpulab.verify import extensions, users_code
from gpulab.verify.result import REPAIR, Check, Verdict, busy, check
from gpulab.verify.seen import Card, Compiler, Driver, Libraries, Seen, Stage, Toolkit
from gpulab.verify.taken import lacked_room, was_kept_out

if TYPE_CHECKING:
    from gpulab.frameworks.base import Framework
    from gpulab.plan.steps import Description, Expected

# Ampere and later round products to 10 bits (TF32). The compared values lie between -1 and 1.
TOLERANCE = 2e-2
# A stage that hides the GPU, or needs none, complains of the driver and CUDA even when all is well.
_WITHOUT_GPU = ("no-avx", "msvc-runtime-missing", "package-conflict")


def _adapter(stack: Description) -> Any:
    return frameworks.ADAPTERS[frameworks.name_in(stack["versions"])]


def _title(stack: Description) -> str:
    return str(_adapter(stack).TITLE)


def _framework(stack: Description) -> Framework:
    from gpulab.frameworks.registry import BY_KEY

    return BY_KEY[frameworks.name_in(stack["versions"])]


def _overlay_user(stack: Description) -> Version | None:
    """The version of the framework that uses the stack's overlay."""
    return _numbers(stack["versions"][frameworks.name_in(stack["versions"])]) if stack["cuda"] else None


def probe_request(stack: Description, expect: Expected) -> dict[str, Any]:
    version = _overlay_user(stack)
    return {
        "framework": frameworks.name_in(stack["versions"]),
        "keras": "keras" in stack["versions"],
        "cuda_wheels": needs_gpu(stack) and not stack["cuda"],
        "libraries": stack["libraries"],
        "xla": version is not None and _framework(stack).compiles_with_xla(version),
        "nvcc_for": stack.get("nvcc_for", []),
        "only": expect.get("only"),
        "gpu": expect["gpu"],
        "compute": expect["compute"],
        "ignored": expect["ignored"],
    }


def _trouble(stage: Stage) -> str:
    """A stage's exception; after a crash, the end of what it printed."""
    error = " ".join(str(stage.get("error", "no result")).split())
    printed = f" It printed: {' '.join(stage['log'].split())[-400:]}" if stage.get("crashed") else ""
    return (error if len(error) <= 600 else f"{error[:300]} ... {error[-300:]}") + printed


def _cause(text: str, among: tuple[str, ...] = ()) -> str:
    """What the doctor makes of a failure, to be appended to its description."""
    # Every Ansible worker imports this module, and few of them meet a failure.
    try:
        from gpulab.doctor.diagnosis import faults_in
        from gpulab.doctor.rules import Level
    except ModuleNotFoundError:  # The doctor needs packages that `scripts/test gpu` does without.
        return ""

    for fault in faults_in(text):
        if fault.level != Level.MINOR and (not among or fault.cause in among):
            title = "Cause" if fault.rule.certain else "Probable cause"
            return f" {title} ({fault.cause}): {fault.message} {fault.fix}"
    return ""


def _explained(stage: Stage, on_gpu: bool = False) -> str:
    printed = f"{stage['log']}\n{stage['error']}"
    cause = _cause(printed) if on_gpu else _cause(printed, _WITHOUT_GPU) or _cause(stage["error"])
    return _trouble(stage) + cause


def judge(stack: Description, expect: Expected, output: str) -> Verdict:
    if MARK not in output:
        return Verdict([Check("Python", "failed", f"the stack's Python does not run: {output[-400:]} {REPAIR}")])
    seen: Seen = json.loads(output.rpartition(MARK)[2].splitlines()[0])
    version, gpu_stack = _overlay_user(stack), needs_gpu(stack)
    needs_driver = version is not None and _framework(stack).imports_only_with_driver(version)
    importable = not needs_driver or expect["gpu"] or seen["driver"]["gpus"]
    has_gpu = bool(gpu_stack and expect["gpu"] and seen["driver"]["gpus"])
    checks = list(_driver(stack, expect, seen["driver"])) if gpu_stack else []
    if stack["cuda"]:
        checks += _toolkit(stack, seen["toolkit"])
        checks += _libraries(stack, seen) if importable else _files(stack, seen)
    elif gpu_stack:
        checks += _wheels(stack, seen)
    if importable:
        checks += _training(stack, seen)
        checks += _compilers(stack, seen["training"].get("compilers", []))
    else:
        checks.append(Check("training", "not checked", f"{_title(stack)} {version} imports only with a driver."))
        seen.pop("smoke_test", None)
    if has_gpu:
        checks += _gpu_list(stack, expect, seen)
        checks += _hiding(seen.get("hiding", []))
        checks += _computation(expect, seen)
    checks += extensions.checks(seen, expect.get("capabilities", []))
    uncomputed = _uncomputed(seen["driver"]["gpus"], checks) if has_gpu else ()
    return Verdict([*checks, *users_code.checks(seen, gpu_stack, has_gpu)], uncomputed)


def _uncomputed(gpus: list[Card], checks: list[Check]) -> tuple[str, ...]:
    waiting = {each.name for each in checks if each.busy}
    tried = {gpu.get("model") for index, gpu in enumerate(gpus) if f"GPU {index} computation" not in waiting}
    return tuple(
        dict.fromkeys(gpu.get("name") or gpu.get("model", "GPU") for gpu in gpus if gpu.get("model") not in tried)
    )


def _driver(stack: Description, expect: Expected, driver: Driver) -> Iterator[Check]:
    if not expect["gpu"]:
        yield Check("GPU", "not checked", "this host has no working GPU, and gpulab_require_gpu is false.")
    elif not driver["gpus"]:
        said = "it is not installed" if driver["status"] is None else " ".join(driver["output"].split())[:300]
        silent = f"no GPU answers. nvidia-smi: {said}. Check the card, then run site.yml."
        yield Check("driver", "failed", silent + _cause(driver["output"]))
    else:
        version, floor = Version(driver["gpus"][0]["driver"]), Version(expect["driver_floors"][stack["env"]])
        too_old = f"driver {version} is too old: CUDA {stack['versions']['cuda']} needs {floor}."
        yield check("driver", version >= floor, str(version), too_old)


def _toolkit(stack: Description, toolkit: Toolkit) -> Iterator[Check]:
    cuda, cudnn = Version(stack["versions"]["cuda"]), Version(stack["versions"]["cudnn"])
    if stack["nvcc"]:
        release = re.search(r"release (\d+\.\d+)", toolkit["nvcc"]["output"])
        found = f"is of CUDA {release[1]}" if release else f"does not run ({toolkit['nvcc']['output'][:200].strip()})"
        matches = release and Version(release[1]) == cuda.series
        yield check("nvcc", matches, str(cuda.series), f"nvcc {found}, but {cuda.series} is locked. {REPAIR}")
    else:
        yield Check("nvcc", "not checked", f"conda-forge's CUDA {cuda} has libraries but no nvcc.")
    numbers = [toolkit["header"].get(part, "") for part in ("MAJOR", "MINOR", "PATCHLEVEL")]
    header = Version(".".join(numbers)) if all(numbers) else None
    found = f"has version {header}" if header else "is missing"
    wrong = f"the cuDNN header {found}, but {cudnn} is locked. {REPAIR}"
    yield check("cuDNN header", header and header.overlaps(cudnn), str(header), wrong)


def _inside(path: str, folder: str) -> bool:
    return path.lower().replace("\\", "/").startswith(folder.lower().replace("\\", "/") + "/")


def _library_fault(pattern: str, seen: Seen, need_loaded: bool) -> str | None:
    sizes, loaded = seen["toolkit"]["files"][pattern], seen["libraries"].get("loaded", {}).get(pattern, [])
    foreign = [path for path in loaded if not _inside(path, seen["cuda"])]
    name = min(sizes, key=len) if sizes else pattern.rstrip("*.")
    instead = f", and {foreign[0]} is loaded instead" if foreign else ""
    if not sizes:
        return f"{name} is missing from {seen['cuda']}{instead}."
    if not all(sizes.values()):
        return f"{name} is an empty file{instead}."
    if foreign:
        return f"{name} is loaded from {foreign[0]}, which is not this stack's."
    if need_loaded and not loaded:
        log = seen["libraries"]["log"].splitlines()
        why = next((line for line in log if line.startswith("gpulab:") and name in line), "").partition(". Ask")[0]
        return f"{name} does not load. {why or _trouble(seen['libraries'])}."
    return None


def _files(stack: Description, seen: Seen, need_loaded: bool = False) -> Iterator[Check]:
    faults = list(filter(None, (_library_fault(pattern, seen, need_loaded) for pattern in stack["libraries"])))
    good = f"all {len(stack['libraries'])} are this stack's"
    yield check("CUDA libraries", not faults, good, f"{' '.join(faults[:3])} {REPAIR}")


def cudnn_version(number: int) -> Version:
    """cudnnGetVersion() has two digits for the minor version from cuDNN 9 on, and one before."""
    scale = 10000 if number >= 90000 else 1000
    return Version(f"{number // scale}.{number % scale // 100}.{number % 100}")


def _cudnn(stack: Description, stage: Libraries) -> Check:
    locked = Version(stack["versions"]["cudnn"])
    version = cudnn_version(stage["cudnn"]) if "cudnn" in stage else None
    wrong = f"cuDNN reports {version or 'no version'}, but {locked} is locked. {REPAIR}"
    return check("cuDNN version", version and version.overlaps(locked), str(version), wrong)


def _bundled_cudnn(stack: Description, stage: Libraries) -> Check | None:
    """Of a cuDNN inside the framework's own wheel, the lock has only the catalog's guess. Its hash is the proof."""
    own_wheel = any(
        re.search(r"[\\/]nvidia[\\/]\w+[\\/]\w+[\\/](lib)?cudnn", path) for path in stage.get("cuda_files", [])
    )
    if own_wheel or not _adapter(stack).MAY_HOLD_CUDNN:
        return None
    return Check("cuDNN version", "passed", f"{cudnn_version(stage['cudnn'])}, which came inside {_title(stack)}")


def _does_not_start(stack: Description, seen: Seen) -> Check:
    stage = seen["libraries"]
    title, on_gpu = _title(stack), "cuda_build" in stage
    if on_gpu and was_kept_out(stage, seen["driver"]["gpus"]):
        return busy("GPU list")
    return Check(title, "failed", f"{title} does not start: {_explained(stage, on_gpu)}")


def _wheels(stack: Description, seen: Seen) -> Iterator[Check]:
    """CUDA that is in the environment itself."""
    stage, wheels = seen["libraries"], seen["wheels"]
    foreign = [path for path in stage.get("cuda_files", []) if not _inside(path, seen["cuda"])]
    faults = [*wheels["damage"], *(f"{path} is loaded, which is not this stack's." for path in foreign)]
    if not stage.get("cuda_build", True):
        faults.append(f"this {_title(stack)} has no CUDA support.")
    good = f"all {wheels['count']} are as their wheels list them, and no other is loaded"
    yield check("CUDA libraries", not faults, good, f"{' '.join(faults[:3])} {REPAIR}")
    if "error" in stage:
        yield _does_not_start(stack, seen)
    elif "cudnn" in stage and "cudnn" in stack["versions"]:
        yield _bundled_cudnn(stack, stage) or _cudnn(stack, stage)


def _libraries(stack: Description, seen: Seen) -> Iterator[Check]:
    stage, title = seen["libraries"], _title(stack)
    yield from _files(stack, seen, need_loaded=True)
    if "error" in stage:
        yield _does_not_start(stack, seen)
        return
    yield _cudnn(stack, stage)
    if stack["ptxas"]:
        ptxas = stage["ptxas"]
        own = ptxas and ptxas["status"] == 0 and _inside(ptxas["path"], seen["cuda"])
        found = f"{ptxas['path']}, which is not this stack's or does not run" if ptxas else "none"
        yield check("ptxas", own, "this stack's", f"for ptxas, {title} finds {found}. {REPAIR}")
        own = bool(stage["libdevice"]) and all(_inside(path, seen["cuda"]) for path in stage["libdevice"])
        yield check("libdevice", own, "this stack's", f"{title} finds no libdevice of this stack. {REPAIR}")


def _numbers(text: str) -> Version | None:
    found = re.match(r"\d+(\.\d+){0,2}", text)
    return Version(found[0]) if found else None


def _learning(name: str, stage: Stage, where: str, spares_live: bool = False) -> Check:
    first, last = float(stage["losses"][0]), float(stage["losses"][-1])
    losses = f"the loss went from {first:.2f} to {last:.2f} on {where}"
    return check(
        name, math.isfinite(first) and last < first, losses, f"the model did not learn: {losses}.", spares_live
    )


def _training(stack: Description, seen: Seen) -> Iterator[Check]:
    stage, locked = seen["training"], stack["versions"]
    found = {
        "python": seen["python"],
        **{name: str(stage.get(name) or "") for name in (frameworks.name_in(locked), "keras")},
    }
    wrong = [
        f"{name} is {text}, but {locked[name]} is locked."
        for name, text in found.items()
        if text and not ((version := _numbers(text)) and version.overlaps(Version(locked[name].partition("+")[0])))
    ]
    good = ", ".join(f"{name} {text}" for name, text in found.items() if text)
    yield check("versions", not wrong, good, f"{' '.join(wrong)} {REPAIR}")
    if "error" not in stage:
        yield _learning("training", stage, "the CPU")
    elif backend := stage.get("other_backend"):
        detail = f"Keras does not train with KERAS_BACKEND={backend}, which the stack's env sets: {_trouble(stage)}"
        yield Check("training", "failed", f"{detail}. Change env, or add that framework to the packages.", True)
    else:
        model = "Keras model" if "keras" in locked else "model"
        yield Check("training", "failed", f"a small {model} does not train: {_explained(stage)}")


def _compilers(stack: Description, tried: list[Compiler]) -> Iterator[Check]:
    """A stack that brings none works but for the features that need one. On a GPU, those are tried as well."""
    broken = next((each for each in tried if each["status"] != 0), None)
    if not broken:
        yield from [Check("compiler", "passed", "it builds C and C++ against Python's header")] if tried else []
        return
    said = "is missing" if broken["status"] is None else f"fails: {' '.join(broken['output'].split())[-300:]}"
    detail = f"{_title(stack)} compiles code as it runs, and its {broken['language'].upper()} compiler"
    detail += f" {broken['program']} {said}."
    if broken["own"]:
        yield Check("compiler", "failed", f"{detail} {REPAIR}")
    else:
        fix = f"To give the stack its own, run: gpulab lock --upgrade {stack['name']}. Or on the host: apt install g++."
        yield Check("compiler", "warning", f"{detail} {fix}")


def _hiding(variables: list[str]) -> Iterator[Check]:
    if variables:
        detail = f"the stack's env sets {listed(variables)} so that users get no GPU, unless they set it themselves."
        yield Check("env", "warning", detail)


def _gpu_list(stack: Description, expect: Expected, seen: Seen) -> Iterator[Check]:
    gpus, stage, title = seen["driver"]["gpus"], seen["libraries"], _title(stack)
    wanted, listed_gpus = max(expect["gpu_count"], len(gpus)), stage.get("gpus")
    if len(gpus) < wanted:
        yield Check("GPU list", "failed", f"the driver sees {len(gpus)} of {wanted} GPUs. Check the cards.")
    elif listed_gpus is None:
        if "error" not in stage:
            yield Check("GPU list", "not checked", f"this {title} lists a GPU only by computing on it.")
    elif len(listed_gpus) < wanted and lacked_room(stage["log"], [*gpus, *stage.get("cards", [])]):
        yield busy("GPU list")
    elif len(listed_gpus) == wanted:
        yield Check("GPU list", "passed", f"{title} lists {wanted}")
    else:
        instead = "" if listed_gpus else ", and would use the CPU"
        missing = f"{title} lists {len(listed_gpus)} of {wanted} GPUs{instead}."
        yield Check("GPU list", "failed", f"{missing} {' '.join(stage['log'].split())[-300:]}{_cause(stage['log'])}")


def on_one_device(where: str, device: Card) -> Iterator[Check]:
    """`where` is the device's name, such as GPU 0."""
    works = {
        "convolution": (device.get("convolution"), "computation", f"a convolution on {where} fails"),
        "training": (device.get("training"), "training", f"a convolutional model does not train on {where}"),
        "product": (
            device.get("product"),
            "matrix product",
            f"a matrix product that language models use fails on {where}",
        ),
    }
    for key, (stage, title, fails) in works.items():
        name, spares_live = f"{where} {title}", key != "convolution"
        if not stage:
            if key == "convolution":
                yield busy(name) if why_taken(device) else Check(name, "failed", f"the probe left out {where}.")
        elif "error" in stage:
            failed = Check(name, "failed", f"{fails}: {_explained(stage, on_gpu=True)}", spares_live)
            yield busy(name) if was_kept_out(stage, [device]) else failed
        elif key == "training":
            yield _learning(name, stage, where, spares_live)
        elif key == "product":
            wrong = f"on {where}, 2 times 3 is {stage['product']}. The card may be faulty."
            yield check(name, float(stage["product"]) == 6, "it is right", wrong, spares_live)
        else:
            difference = float(stage["difference"])
            detail = f"a convolution differs from the CPU's by {difference:.1g}"
            yield check(name, difference <= TOLERANCE, detail, f"on {where}, {detail}. The card may be faulty.")


def _all_reduce(stage: Stage, gpus: list[Card]) -> Check:
    name, count = "all-reduce", len(gpus)
    if "error" in stage and was_kept_out(stage, gpus):
        return busy(name)
    total = count * (count + 1) / 2
    if "error" not in stage and list(map(float, stage["sums"])) == [total] * count:
        return Check(name, "passed", f"each of {count} GPUs has the sum")
    cause = (
        _explained(stage, on_gpu=True) if "error" in stage else f"they hold {stage['sums']}, and not {total:g} each."
    )
    # Cards of different models are seldom used together, and the frameworks do not promise that they can be.
    alike = len({gpu["model"] for gpu in gpus}) == 1
    return Check(name, "failed" if alike else "warning", f"an all-reduce across the {count} GPUs fails: {cause}", True)


def _computation(expect: Expected, seen: Seen) -> Iterator[Check]:
    if not expect["compute"]:
        yield Check("GPU computation", "not checked", "it is switched off by gpulab_verify_compute.")
        return
    for index, gpu in enumerate(seen["driver"]["gpus"]):
        yield from on_one_device(f"GPU {index}", gpu)
    if "all_reduce" in seen:
        yield _all_reduce(seen["all_reduce"], seen["driver"]["gpus"])
