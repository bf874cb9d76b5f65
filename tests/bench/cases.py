"""The benchmark's cases: what Hone tunes, and the same operation as vendor libraries know it."""

from dataclasses import dataclass
from pathlib import Path

import operations as op

SUITE = ("matmul", "dense", "conv", "depthwise", "rows")
GROUPS = (*SUITE, "attention", "families", "outside")


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    workload: list[str]  # As `hone tune` takes it.
    operation: op.Operation

    @property
    def tuning_seconds(self) -> float:
        return 20 if self.group == "matmul" else 30


def builtin(name: str, **parameters: int) -> list[str]:
    return [name, *(f"{key}={value}" for key, value in parameters.items())]


def matmul(name: str, m: int, n: int, k: int) -> Case:
    return Case(name, "matmul", builtin("matmul", M=m, N=n, K=k), op.matmul(m, n, k))


def dense(m: int, n: int, k: int) -> Case:
    operation = op.matmul(m, n, k, b="bnk", dense=True)
    return Case(f"dense-{m}x{n}x{k}", "dense", builtin("dense", M=m, N=n, K=k), operation)


def conv(
    side: int, ci: int, co: int, r: int, *, stride: int = 1, dilation: int = 1, groups: int = 1
) -> Case:
    pad = dilation * (r // 2)
    marks = {"s": stride, "d": dilation, "g": groups}
    suffix = "".join(f"-{mark}{value}" for mark, value in marks.items() if value > 1)
    workload = builtin("conv2d", N=1, H=side, W=side, CI=ci, CO=co, R=r)
    workload += [f"stride={stride}", f"pad={pad}", f"dilation={dilation}", f"groups={groups}"]
    operation = op.convolution(
        (side, side), ci, co, r, stride=stride, pad=pad, dilation=dilation, groups=groups
    )
    return Case(f"conv-{side}-{ci}to{co}-{r}x{r}{suffix}", "conv", workload, operation)


def depthwise(side: int, channels: int, stride: int) -> Case:
    return Case(
        f"depthwise-{side}-{channels}" + (f"-s{stride}" if stride > 1 else ""),
        "depthwise",
        builtin("depthwise_conv2d", N=1, H=side, W=side, C=channels, R=3, stride=stride, pad=1),
        op.convolution((side, side), channels, channels, 3, stride=stride, pad=1, groups=channels),
    )


def outside(name: str, operation: op.Operation) -> Case:
    """The file declares its `in` and its `const` tensors in the order that `operation` has them."""
    path = Path(__file__).parent / "workloads" / f"{name.replace('-', '_')}.hone"
    return Case(name, "outside", [str(path)], operation)


CASES = [
    matmul("matmul-128", 128, 128, 128),
    matmul("matmul-512x32x512", 512, 32, 512),
    matmul("matmul-512", 512, 512, 512),
    matmul("matmul-1024", 1024, 1024, 1024),
    matmul("matmul-1021", 1021, 1021, 1021),
    Case(
        "matmul-12x128x128x64",
        "matmul",
        builtin("batch_matmul", batch=12, M=128, N=128, K=64),
        op.matmul(128, 128, 64, batch=12),
    ),
    dense(128, 3072, 768),
    dense(1, 1000, 2048),
    conv(224, 3, 64, 7, stride=2),
    conv(56, 64, 64, 1),
    conv(56, 64, 64, 3),
    conv(14, 256, 256, 3),
    conv(7, 512, 512, 3),
    conv(56, 64, 128, 3, stride=2, groups=4),
    conv(14, 256, 256, 3, dilation=2),
    depthwise(112, 32, stride=1),
    depthwise(14, 512, stride=2),
    Case("softmax-1024x1024", "rows", builtin("softmax", M=1024, N=1024), op.softmax(1024, 1024)),
    Case(
        "layer-norm-512x768", "rows", builtin("layer_norm", M=512, N=768), op.layer_norm(512, 768)
    ),
    Case(
        "attention-12x512x64",
        "attention",
        builtin("attention", heads=12, L=512, D=64),
        op.attention(12, 512, 64),
    ),
    Case(
        "C1D",
        "families",
        builtin("conv1d", L=256, CI=64, CO=128, R=3, stride=2, pad=1),
        op.convolution((256,), 64, 128, 3, stride=2, pad=1),
    ),
    Case(
        "C3D",
        "families",
        builtin("conv3d", D=16, H=14, W=14, CI=256, CO=256, R=3, stride=1, pad=1),
        op.convolution((16, 14, 14), 256, 256, 3, pad=1),
    ),
    Case(
        "T2D",
        "families",
        builtin("transposed_conv2d", H=8, W=8, CI=256, CO=128, R=4, stride=2, pad=1),
        op.convolution((8, 8), 256, 128, 4, stride=2, pad=1, transposed=True),
    ),
    Case(
        "CAP",
        "families",
        builtin("capsule_conv2d", H=16, W=16, CI=32, CO=32, R=3, stride=2, pad=1, capsule=4),
        op.capsule_convolution(16, 32, 32, 3, stride=2, pad=1, capsule=4),
    ),
    Case("NRM", "families", builtin("norm2", M=1024, N=1024), op.norm(1024 * 1024)),
    Case(
        "CBR",
        "families",
        builtin("conv2d_bn_relu", H=56, W=56, CI=64, CO=128, R=3, stride=2, pad=1),
        op.convolution((56, 56), 64, 128, 3, stride=2, pad=1, batch_norm=True),
    ),
    Case(
        "TBG",
        "families",
        builtin("transposed_batch_matmul", L=128, heads=12, D=64),
        op.matmul(128, 128, 64, batch=12, a="mbk", b="nbk"),
    ),
    outside("odd-matmul", op.matmul(383, 517, 259)),
    outside("gram-matrix", op.matmul(200, 136, 1500, a="bkm")),
    outside("few-rows", op.matmul(5, 1000, 1280, dense=True)),
    outside("odd-channels", op.convolution((38, 38), 45, 75, 3, pad=1)),
    outside("five-by-five", op.convolution((28, 28), 32, 96, 5, pad=2, weights="go*i")),
    outside("pointwise", op.convolution((19, 19), 576, 100, 1)),
    outside("grouped", op.convolution((30, 30), 48, 96, 3, pad=1, groups=3)),
    outside("groups-of-one", op.convolution((28, 28), 144, 144, 5, pad=2, groups=144)),
    outside(
        "channels-first",
        op.convolution((26, 26), 96, 80, 3, pad=1, channels_first=True, weights="goi*"),
    ),
    outside("wide-softmax", op.softmax(12, 32003)),
]
