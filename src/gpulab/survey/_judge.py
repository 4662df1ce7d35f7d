"""Whether an environment that someone built by hand can use its host's GPU. It is judged by versions, and not run."""

from collections.abc import Iterator

from gpulab.base.version import Version, leading_version
from gpulab.cuda import cuda_serves
from gpulab.frameworks import found
from gpulab.frameworks.base import Framework
from gpulab.frameworks.registry import BY_KEY
from gpulab.survey._machine import (
    CUDAS,
    CUDNNS,
    Machine,
    Outcome,
    lacking,
    newest_first,
    on_machine,
    own_versions,
    resolved,
)
from gpulab.survey._model import Environment, Judgement, Verdict


def _with_toolkit(framework: Framework, version: Version, environment: Environment, machine: Machine) -> Outcome:
    stack, _ = resolved(machine, framework.key, version)
    if stack is None or stack.assumed:
        return Verdict.UNKNOWN, "The catalog does not know this release."
    if stack.build.needs_avx and not machine.avx:
        return Verdict.CANNOT, "it is compiled for AVX, which this CPU lacks."
    own_cudas, own_cudnns = own_versions(environment, CUDAS), own_versions(environment, CUDNNS)
    cudas, cudnns = (newest_first(each.version for each in kind) for kind in (machine.toolkits, machine.cudnns))
    cuda = next((each for each in own_cudas + cudas if cuda_serves(stack.build.cuda, each)), None)
    if cuda is None:
        return lacking("CUDA", stack.build.cuda, own_cudas, cudas)
    # Without its header, a cuDNN on Windows shows only its major version.
    by_major = [stack.build.cudnn for each in cudnns if each.parts == stack.build.cudnn.parts[:1]]
    if not any(framework.cudnn_serves(stack, each) for each in own_cudnns + cudnns + by_major):
        return lacking("cuDNN", stack.build.cudnn, own_cudnns, cudnns)
    verdict, why = on_machine(machine, framework.key, version, cuda.series)
    if verdict is Verdict.FITS and cuda not in own_cudas:
        why += " That CUDA is the host's, so it has to be on the user's library path."
    return verdict, why


def _outcome(framework: Framework, version: Version, environment: Environment, machine: Machine) -> Outcome:
    own = own_versions(environment, CUDAS)
    seen = found.Found(
        machine.os, version, environment.packages, environment.conda_packages, own, environment.torch_cuda
    )
    match framework.recognize(seen):
        case found.ForCpu():
            return Verdict.CPU, "It is a build for the CPU."
        case found.Unusable(why):
            return Verdict.CANNOT, why
        case found.Unclear(why):
            return Verdict.UNKNOWN, why
        case found.WithCuda(cuda):
            return on_machine(machine, framework.key, version, cuda)
        case found.NeedsCuda(major):
            on_host = newest_first(each.version for each in machine.toolkits)
            if fitting := next((each for each in own + on_host if each.major == major), None):
                return on_machine(machine, framework.key, version, fitting.series)
            return lacking("CUDA", Version(str(major)), own, on_host)
        case found.NeedsToolkit():
            return _with_toolkit(framework, version, environment, machine)


def judge(environment: Environment, machine: Machine) -> Iterator[Judgement]:
    for framework in BY_KEY.values():
        text = next((environment.packages[name] for name in framework.found_as if name in environment.packages), "")
        if version := leading_version(text):
            verdict, why = _outcome(framework, version, environment, machine)
            if verdict is Verdict.CANNOT:
                why = f"{framework.title} {version.series} here cannot use the GPU: {why}"
            yield Judgement(framework.key, text, verdict, why)
