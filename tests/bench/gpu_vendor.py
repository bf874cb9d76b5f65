"""Times cuBLAS, cuDNN and PyTorch's own kernels in true f32, where PyTorch has the device."""

import importlib
from collections.abc import Callable
from typing import Any

from gpu_cases import GpuCase

SAMPLE_SECONDS = 1e-3
SAMPLES = 100


def variants(torch: Any, case: GpuCase, device: Any) -> list[Callable[[], Any]]:
    """Ways to compute the case, of which the fastest counts."""
    size, functional = case.sizes, torch.nn.functional

    def drawn(*shape: int) -> Any:
        return torch.empty(*shape, device=device).uniform_(-1, 1)

    if case.workload in ("matmul", "batch_matmul"):
        batch = [size["batch"]] if "batch" in size else []
        left, right = drawn(*batch, size["M"], size["K"]), drawn(*batch, size["K"], size["N"])
        return [lambda: torch.matmul(left, right)]
    if case.workload == "conv2d":
        image = drawn(size["N"], size["CI"], size["H"], size["W"])
        weights = drawn(size["CO"], size["CI"], size["R"], size["R"])

        # Without Hone's bias and ReLU, for which PyTorch would make further passes.
        def convolve(layout: Any) -> Callable[[], Any]:
            x, w = image.contiguous(memory_format=layout), weights.contiguous(memory_format=layout)
            return lambda: functional.conv2d(x, w, padding=size["pad"])

        return [convolve(torch.contiguous_format), convolve(torch.channels_last)]
    rows = drawn(size["M"], size["N"])
    if case.workload == "softmax":
        return [lambda: torch.softmax(rows, dim=1)]
    scale, shift = drawn(size["N"]), drawn(size["N"])
    return [lambda: functional.layer_norm(rows, (size["N"],), scale, shift)]


class Vendor:
    def __init__(self, torch: Any, index: int) -> None:
        self.torch = torch
        self.device = torch.device("cuda", index)
        torch.cuda.set_device(index)
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        self.name = f"PyTorch {torch.__version__}, TF32 off"

    def seconds(self, case: GpuCase) -> float:
        fastest = min(self.time(call) for call in variants(self.torch, case, self.device))
        self.torch.cuda.empty_cache()
        return fastest

    def elapsed(self, call: Callable[[], Any]) -> float:
        start, end = (self.torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        call()
        end.record()
        end.synchronize()
        return 1e-3 * float(start.elapsed_time(end))

    def time(self, call: Callable[[], Any]) -> float:
        """As Hone does: the 5th percentile of samples of calls that were recorded beforehand."""
        calls = max(1, round(SAMPLE_SECONDS / min(self.elapsed(call) for _ in range(5))))
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            for _ in range(calls):
                call()
        return sorted(self.elapsed(graph.replay) for _ in range(SAMPLES))[SAMPLES // 20] / calls


def find_vendor(model: str) -> Vendor | None:
    """For the GPU that Vulkan calls `model`."""
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        return None
    for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        if torch.cuda.get_device_name(index) in model:
            return Vendor(torch, index)
    return None
