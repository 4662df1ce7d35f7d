"""One framework's checks."""

import json
import re
from dataclasses import replace

from gpulab.base.errors import GpulabError
from gpulab.base.version import leading_version
from gpulab.instack import frameworks, probe, smi
from gpulab.verify import benchmark, verdict
from gpulab.verify.result import REPAIR, Check, busy, check
from gpulab.verify.taken import NO_ROOM, was_kept_out
from testlab.gpu.sandbox import PIECES

STEPS, LEARNT = 60, 0.5  # Guessing gets a tenth of the images right.
FRACTION = 0.1
CONTEXT_MIB = 1500
_FOR_STACKS = re.compile(rf" ?{re.escape(REPAIR)}| To give the stack its own.*| The next run checks again\.")


def memory_check(setting, seen, card):
    """`card` is None on the CPU."""
    name, pieces = f"gpu_memory {setting}", seen.get("pieces", 0)
    complaints = [line for line in seen["log"].splitlines() if line.startswith("gpulab: gpu_memory")]
    if "error" in seen and card and was_kept_out(seen | {"cards": [card]}):
        return busy(name)
    if "error" in seen or complaints:
        return Check(name, "failed", " ".join([*complaints, *seen.get("error", "").split()])[:600])
    if "refusal" in seen and not NO_ROOM.search(seen["refusal"]):
        return Check(name, "failed", seen["refusal"])
    if card is None:
        told = f"the framework is told {seen['handed_over']}"
        return check(name, seen["handed_over"] == setting, f"{told}; only a GPU shows the effect", told)
    got = f"it took {seen['first_mib']} MiB at first, and got {pieces / PIECES * FRACTION:.1%} of the card"
    got += " before it was refused" if "refusal" in seen else " with no refusal"
    if setting == "growth":
        grows = "refusal" not in seen and 0 < seen["first_mib"] < max(CONTEXT_MIB, card["total_mib"] / 4)
        return check(name, grows, got, got)
    return check(name, "refusal" in seen and PIECES / 2 <= pieces <= PIECES, got, got)


class Trial:
    """With no `cards`, the CPU is in the GPU's place."""

    def __init__(self, sandbox, framework, cards, smi_path):
        self.sandbox, self.framework, self.cards = sandbox, framework, cards
        self.title = frameworks.ADAPTERS[framework].TITLE
        self.place = {"framework": framework, "smi": smi_path, "ignored": [], "only": [each["uuid"] for each in cards]}
        self.expect = self.place | {"gpu": bool(cards), "gpu_count": len(cards), "compute": True}
        self.expect["driver_floors"] = {"existing": "0"}  # No lock says which CUDA this is.
        self.notes = []

    def checks(self):
        try:
            for each in self._all():
                yield replace(each, detail=_FOR_STACKS.sub("", each.detail))
        except GpulabError as error:
            yield Check(self.title, "failed", str(error).replace("Run playbooks/verify.yml.", ""))

    def _all(self):
        self.sandbox.become(self.framework)
        seen = self.sandbox.ask(f"{self.framework}-versions", self.place, "versions")
        if "versions" not in seen:
            raise GpulabError(f"it does not import: {seen['error']} {seen['log'][-300:] * seen.get('crashed', 0)}")
        if "keras" not in seen["versions"]:
            self.notes.append(f"Keras is not used, since {seen.get('no_keras', 'it crashes')}")
        versions = {name: str(leading_version(text)) for name, text in seen["versions"].items()}
        versions |= {"cuda": "unknown"} if self.cards else {}
        stack = {"name": self.framework, "env": "existing", "cuda": "", "libraries": [], "versions": versions}
        # The benchmark is first, or it would take the load of the other checks for someone's job.
        yield from self._benchmark(stack)
        yield from self._probe(stack)
        yield from map(self._memory, ("growth", FRACTION))

    def _benchmark(self, stack):
        request = benchmark.request(stack, self.expect, STEPS, 1, None) | self.place
        output = self.sandbox.run(f"{self.framework}-benchmark", request, "benchmark")["output"]
        for device in benchmark.read(stack, request, output).devices[0 if self.cards else -1 :]:
            name = f"benchmark on the {device.kind.upper()}"
            if device.skipped.startswith("busy"):
                yield Check(name, "not checked", device.skipped, busy=device.kind == "gpu")
            elif device.skipped:
                yield Check(name, "failed", device.skipped.removeprefix("failed: "))
            else:
                detail = f"{STEPS} steps in {device.seconds:.2f} s, accuracy {device.accuracy:.2f}, on {device.name}"
                yield check(name, device.accuracy > LEARNT, detail, f"it did not learn: {detail}")

    def _probe(self, stack):
        request = verdict.probe_request(stack, self.expect) | self.place | {"cuda": ""}
        output = self.sandbox.run(f"{self.framework}-probe", request, "probe")["output"]
        if not self.cards or probe.MARK not in output:
            yield from verdict.judge(stack, self.expect, output).checks
            yield from () if self.cards else self._stages_on_the_cpu(request)
            return
        # Only a stack has to load CUDA from its own folder.
        seen = json.loads(output.rpartition(probe.MARK)[2].splitlines()[0])
        loaded, cudnn = seen["libraries"].pop("cuda_files", []), seen["libraries"].get("cudnn")
        own = f"{len(loaded)} are loaded, and all {seen['wheels']['count']} that came in wheels have their hashes"
        own += f"; cuDNN {verdict.cudnn_version(cudnn)}" if cudnn else ""
        for each in verdict.judge(stack, self.expect, probe.MARK + json.dumps(seen)).checks:
            yield replace(each, detail=own) if (each.name, each.status) == ("CUDA libraries", "passed") else each

    def _stages_on_the_cpu(self, request):
        stages = {"convolution": "convolution", "training": "model"}
        stages |= {"product": "product"} if hasattr(frameworks.ADAPTERS[self.framework], "compiled_product") else {}
        seen = {
            key: self.sandbox.ask(f"{self.framework}-{stage}", request | {"stage": stage}, "stage_on_the_cpu")
            for key, stage in stages.items()
        }
        return verdict.on_one_device("CPU", seen | {"free_mib": None})

    def _card_now(self):
        return smi.loads(probe.run, self.place)[0]

    def _memory(self, setting):
        self.sandbox.become(self.framework, setting)
        label = f"{self.framework}-memory-{setting}"
        if not self.cards:
            request = self.place | {"kind": "cpu", "share_mib": PIECES}
            return memory_check(setting, self.sandbox.ask(label, request, "memory"), None)
        card = self._card_now()
        if card["total_mib"] is None:
            return Check(f"gpu_memory {setting}", "not checked", "nvidia-smi gives no figures for this device.")
        if card["free_mib"] < 3 * FRACTION * card["total_mib"] + smi.NEEDED_MIB:
            return busy(f"gpu_memory {setting}")
        request = self.place | {"kind": "gpu", "share_mib": FRACTION * card["total_mib"]}
        return memory_check(setting, self.sandbox.ask(label, request, "memory", card["uuid"]), self._card_now())
