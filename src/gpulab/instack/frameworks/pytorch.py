"""PyTorch."""

import os
import shutil

MYPY = False
if MYPY:
    from typing import Any, Dict, List

TITLE, MODULE, KERAS_BACKEND = "PyTorch", "torch", "torch"
VARIABLES = {}  # type: Any
CPU_VARIABLES = {}  # type: Any
MAY_HOLD_CUDNN = True
_KERAS_DEVICE = "KERAS_TORCH_DEVICE"


def for_device(variables: "Dict[str, str]", kind: str) -> "Dict[str, str]":
    return {_KERAS_DEVICE: "cuda" if kind == "gpu" else "cpu"} if _KERAS_DEVICE in variables else {}


def hides_gpus(variables: "Dict[str, str]") -> "List[str]":
    return [_KERAS_DEVICE] if variables.get(_KERAS_DEVICE) == "cpu" else []


def compilers() -> "Dict[str, str]":
    """As Triton and torch.compile choose them. Windows has no Triton, and only Microsoft gives out its compiler."""
    if load().__version__.startswith(("0.", "1.")) or os.name == "nt":
        return {}
    usual = "clang" if shutil.which("clang") and not shutil.which("gcc") else "gcc"
    return {"c": os.environ.get("CC", usual), "c++": os.environ.get("CXX", "g++")}


def load() -> "Any":
    import torch

    return torch


def _device(kind: str) -> "Any":
    return load().device("cuda:0" if kind == "gpu" else "cpu")


def cuda_build() -> bool:
    return bool(load().version.cuda)


def _count() -> int:
    """device_count() asks only NVML, and so counts cards that CUDA cannot use. In 1.13 it counts none by a UUID."""
    torch = load()
    return int(torch.cuda.is_available() and (torch.cuda.device_count() or torch._C._cuda_getDeviceCount()))


def gpus(may_start: bool) -> "Any":
    return ["cuda:%d" % index for index in range(_count())] if may_start else None


def convolve(images: "Any", filters: "Any", kind: str, compiled: bool) -> "List[Any]":
    torch = load()
    inputs = torch.from_numpy(images).permute(0, 3, 1, 2).to(_device(kind))
    weights = torch.from_numpy(filters).permute(3, 2, 0, 1).to(_device(kind))
    return [torch.tanh(torch.nn.functional.conv2d(inputs, weights, padding=1) / 8).cpu().numpy()]


def compiled_product(kind: str) -> float:
    """From 2.14 on, a GPU gives this shape to Triton. Language models use it for their position embeddings."""
    torch, device = load(), _device(kind)
    column, row = torch.full((2, 64, 1), 2.0, device=device), torch.full((2, 1, 64), 3.0, device=device)
    return float(torch.bmm(column, row).mean())


def all_reduce(kind: str) -> "List[float]":
    torch = load()
    from torch.cuda import comm, nccl

    parts = [torch.full((1,), index + 1.0, device="cuda:%d" % index) for index in range(_count())]
    if os.name == "nt":  # Windows has no NCCL.
        parts = comm.broadcast(comm.reduce_add(parts), list(range(len(parts))))
    else:
        nccl.all_reduce(parts)
    return [part.item() for part in parts]


class _TimedModel:
    def __init__(self, device: "Any") -> None:
        self.torch, self.device = load(), device

    def reset(self) -> None:
        torch, nn = self.torch, self.torch.nn
        torch.manual_seed(0)
        layers = []
        for before, after in ((1, 32), (32, 64)):
            layers += [nn.Conv2d(before, after, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)]
        self.convolutions = nn.Sequential(*layers)
        self.dense = nn.Sequential(nn.Linear(7 * 7 * 64, 1024), nn.ReLU(), nn.Dropout(0.5), nn.Linear(1024, 10))
        self.network = nn.ModuleList([self.convolutions, self.dense]).to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), 1e-4)

    def _logits(self, images: "Any") -> "Any":
        inputs = self.torch.from_numpy(images).to(self.device).float().unsqueeze(1) / 255
        return self.dense(self.convolutions(inputs).flatten(1))

    def step(self, images: "Any", labels: "Any") -> None:
        self.optimizer.zero_grad()
        targets = self.torch.from_numpy(labels).to(self.device).long()
        self.torch.nn.functional.cross_entropy(self._logits(images), targets).backward()
        self.optimizer.step()

    def wait(self) -> None:
        if self.device.type == "cuda":
            self.torch.cuda.synchronize()

    def predict(self, images: "Any") -> "Any":
        self.network.eval()
        with self.torch.no_grad():
            return self._logits(images).cpu().numpy()


def timed_model(kind: str) -> "Any":
    return _TimedModel(_device(kind))
