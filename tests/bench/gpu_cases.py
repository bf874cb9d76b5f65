"""What `./dev bench gpu` tunes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GpuCase:
    workload: str
    sizes: dict[str, int]
    bandwidth_bound: bool = False

    @property
    def arguments(self) -> list[str]:
        return [self.workload, *(f"{name}={size}" for name, size in self.sizes.items())]

    @property
    def moved_bytes(self) -> int:
        """Of a row-wise case, which reads one matrix and writes another."""
        return 2 * 4 * self.sizes["M"] * self.sizes["N"]


def cube(side: int) -> GpuCase:
    return GpuCase("matmul", {"M": side, "N": side, "K": side})


def batched(batch: int, side: int, depth: int) -> GpuCase:
    return GpuCase("batch_matmul", {"batch": batch, "M": side, "N": side, "K": depth})


def convolution(batch: int, side: int, inputs: int, outputs: int, window: int) -> GpuCase:
    sizes = {"N": batch, "H": side, "W": side, "CI": inputs, "CO": outputs}
    return GpuCase("conv2d", {**sizes, "R": window, "pad": window // 2})


def row_wise(workload: str, rows: int, columns: int) -> GpuCase:
    return GpuCase(workload, {"M": rows, "N": columns}, bandwidth_bound=True)


# By name: the case for a GPU, and a small one for a software driver. The row-wise cases move far
# more than a GPU's caches hold.
GPU_CASES = {
    "matmul": (cube(1024), cube(64)),
    "large_matmul": (cube(4096), cube(128)),
    "batch_matmul": (batched(96, 512, 64), batched(4, 64, 32)),
    "conv3x3": (convolution(32, 56, 64, 64, 3), convolution(2, 14, 16, 16, 3)),
    "conv1x1": (convolution(32, 14, 1024, 256, 1), convolution(2, 7, 128, 32, 1)),
    "softmax": (row_wise("softmax", 16384, 2048), row_wise("softmax", 128, 1024)),
    "layer_norm": (row_wise("layer_norm", 32768, 1024), row_wise("layer_norm", 128, 768)),
}
