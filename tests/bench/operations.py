"""Describes an operation to the contestants: its tensors' sizes and layouts, and its arithmetic.

A layout is a string with one letter an axis, outermost first, such as "nhwc".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

Setting = int | str | Sequence[int]


@dataclass(frozen=True)
class Operation:
    settings: Mapping[str, Setting]
    flops: int = 0  # Of the direct algorithm; 0 where time says more than arithmetic does.

    def arguments(self) -> list[str]:
        return [
            f"{key}={value if isinstance(value, int | str) else ','.join(map(str, value))}"
            for key, value in self.settings.items()
        ]


def size(layout: str, extents: Mapping[str, int]) -> int:
    return prod(extents[axis] for axis in layout)


def view(name: str, layout: str, order: str, extents: Mapping[str, int]) -> dict[str, Setting]:
    """A tensor that lies in memory as `layout`, with its axes listed in `order`."""
    return {
        f"{name}.extents": [extents[axis] for axis in order],
        f"{name}.strides": [size(layout.partition(axis)[2], extents) for axis in order],
    }


def matmul(
    m: int, n: int, k: int, *, batch: int = 1, a: str = "bmk", b: str = "bkn", dense: bool = False
) -> Operation:
    """With `dense`, the right operand is constant, and bias and ReLU follow."""
    extents = {"b": batch, "m": m, "n": n, "k": k}
    left, right = size(a, extents), size(b, extents)
    return Operation(
        {
            "operation": "matmul",
            "constants": [right, n] if dense else [],
            "inputs": [left] if dense else [left, right],
            "output": batch * m * n,
            **view("a", a, "bmk", extents),
            **view("b", b, "bkn", extents),
            **view("c", "bmn", "bmn", extents),
        },
        flops=2 * size("bmnk", extents),
    )


def convolution(
    image: Sequence[int],
    inputs: int,
    outputs: int,
    taps: int,
    *,
    stride: int = 1,
    pad: int = 0,
    dilation: int = 1,
    groups: int = 1,
    channels_first: bool = False,
    weights: str = "*igo",
    transposed: bool = False,
    batch_norm: bool = False,
) -> Operation:
    """With bias and ReLU. In `weights`, * is the taps, and i and o are the channels of group g."""
    space = "dhw"[-len(image) :]
    reach = dilation * (taps - 1) + 1 - 2 * pad
    if transposed:
        result = [(side - 1) * stride + reach for side in image]
    else:
        result = [(side - reach) // stride + 1 for side in image]
    layout = f"nc{space}" if channels_first else f"n{space}c"
    source = {"n": 1, "c": inputs, **dict(zip(space, image, strict=True))}
    target = {"n": 1, "c": outputs, **dict(zip(space, result, strict=True))}
    kernel = {"g": groups, "o": outputs // groups, "i": inputs // groups}
    kernel |= dict.fromkeys(space, taps)
    order = ("goi" if groups > 1 else "oi") + space
    return Operation(
        {
            "operation": "deconvolution" if transposed else "convolution",
            "constants": [size(order, kernel)] + [outputs] * (3 if batch_norm else 1),
            "inputs": [size(layout, source)],
            "output": size(layout, target),
            **view("source", layout, f"nc{space}", source),
            **view("result", layout, f"nc{space}", target),
            **view("filter", weights.replace("*", space), order, kernel),
            "filter.shape": [kernel[axis] for axis in order],
            "stride": stride,
            "pad": pad,
            "dilation": dilation,
        },
        flops=2 * size(order, kernel) * prod(image if transposed else result),
    )


def capsule_convolution(
    side: int, inputs: int, outputs: int, taps: int, *, stride: int, pad: int, capsule: int
) -> Operation:
    """A convolution whose batch is a capsule's rows, and whose channels take in its columns."""
    result = (side + 2 * pad - taps) // stride + 1
    source = {"n": capsule, "c": capsule * inputs, "h": side, "w": side}
    target = {"n": capsule, "c": capsule * outputs, "h": result, "w": result}
    kernel = {"h": taps, "w": taps, "k": capsule, "j": capsule, "i": inputs, "o": outputs}
    return Operation(
        {
            "operation": "convolution",
            "constants": [size("hwkjio", kernel)],
            "inputs": [size("hwnc", source)],
            "output": size("hwnc", target),
            **view("source", "hwnc", "nchw", source),
            **view("result", "hwnc", "nchw", target),
            **view("filter", "hwkjio", "jokihw", kernel),
            "filter.shape": [target["c"], source["c"], taps, taps],
            "stride": stride,
            "pad": pad,
            "dilation": 1,
        },
        flops=2 * size("hwkjio", kernel) * size("hwn", target),
    )


def _keeping_shape(
    name: str, shape: list[int], constants: Sequence[int] = (), inputs: int = 1, flops: int = 0
) -> Operation:
    sizes = {"constants": constants, "inputs": [prod(shape)] * inputs, "output": [prod(shape)]}
    return Operation({"operation": name, "shape": shape, **sizes}, flops)


def softmax(rows: int, columns: int) -> Operation:
    return _keeping_shape("softmax", [rows, columns])


def layer_norm(rows: int, columns: int) -> Operation:
    return _keeping_shape("layer norm", [rows, columns], constants=[columns, columns])


def attention(heads: int, length: int, width: int) -> Operation:
    flops = 4 * heads * length * length * width
    return _keeping_shape("attention", [heads, length, width], inputs=3, flops=flops)


def norm(elements: int) -> Operation:
    settings: dict[str, Setting] = {"constants": [], "inputs": [elements], "output": 1}
    return Operation({"operation": "norm", **settings}, flops=2 * elements)
