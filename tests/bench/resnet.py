"""Tunes a ResNet from an empty database, and times its exported layers beside oneDNN."""

import argparse
import json
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import operations as op
import report
from contest import BenchError, Timing, compete, version_of
from driver import hone, measure_machine, run_to_the_end
from peers import ROOT, build_peers, exported

DOCUMENT = ROOT / "docs/networks.md"
BEGIN = "<!-- Written by ./dev bench resnet, from here -->"
TARGET_RATIO = 1.15
HEADS = {"Conv", "Gemm"}
FUSED = {"BatchNormalization", "Add", "Sum", "Relu"}


@dataclass(frozen=True)
class Layer:
    title: str
    count: int
    trials: int
    flops: int
    hone: Timing
    vendor: Timing


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench resnet", description=__doc__, allow_abbrev=False
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="an ONNX ResNet-50; its weights are not read")
    add("--time", type=float, default=300, metavar="SECONDS", help="of tuning; default: 300")
    add("--threads", type=int, default=2, metavar="N", help="default: 2")
    add("--rounds-time", type=float, default=2, metavar="SECONDS", help="for a layer; default: 2")
    add("--no-write", action="store_true", help="leave docs/networks.md as it is")
    add("--keep", type=Path, metavar="DIR", help="keep the database and export in a new DIR")
    arguments = parser.parse_args()
    if not arguments.model.is_file():
        parser.error(f"there is no model at {arguments.model}; Hone does not come with one")
    if arguments.threads < 1 or not arguments.time > 0:
        parser.error("--threads and --time must be positive")
    return arguments


def convolution_of(shapes: list[list[int]]) -> tuple[str, op.Operation]:
    """Stride and padding follow from the shapes. The check of the outputs would catch others."""
    (_, height, width, inputs), (taps, *_), *_, (_, rows, _, outputs) = shapes
    stride = round(height / rows)
    title = f"{height}x{width}, {inputs} to {outputs}, {taps}x{taps}"
    return (
        title + (f", stride {stride}" if stride > 1 else ""),
        op.convolution((height, width), inputs, outputs, taps, stride=stride, pad=taps // 2),
    )


def dense_of(shapes: list[list[int]]) -> tuple[str, op.Operation]:
    (m, k), weights, *_, (_, n) = shapes
    return f"dense, {k} to {n}", op.matmul(m, n, k, b="bnk" if weights == [n, k] else "bkn")


def operation_of(kernel: Any) -> tuple[str, op.Operation]:
    """The same layer as oneDNN knows it, from the kernel's entry in the manifest."""
    head, *fused = kernel["ops"]
    if not FUSED.issuperset(fused):
        raise BenchError(f"{kernel['name']} is no layer of a ResNet: {'+'.join(kernel['ops'])}")
    tensors = kernel["tensors"]
    title, plain = (convolution_of if head == "Conv" else dense_of)([t["shape"] for t in tensors])
    names = [tensor["name"] for tensor in tensors if tensor["role"] == "const"]
    sizes = {
        role: [prod(tensor["shape"]) for tensor in tensors if tensor["role"] == role]
        for role in ("const", "in")
    }
    settings: dict[str, op.Setting] = {
        **plain.settings,
        "operation": "layer" if head == "Conv" else "matmul",
        "constants": sizes["const"],
        "inputs": sizes["in"],
        "relu": int("Relu" in fused),
        **{name: place for place, name in enumerate(names)},
    }
    marks = [", residual"] * (len(sizes["in"]) > 1) + [", ReLU"] * ("Relu" in fused)
    return title + "".join(marks), op.Operation(settings, plain.flops)


def cells(layer: Layer) -> list[str]:
    return [
        layer.title,
        str(layer.count),
        str(layer.trials),
        report.duration(layer.hone.seconds),
        f"{layer.flops / layer.hone.seconds / 1e9:.0f}",
        report.duration(layer.vendor.seconds),
        f"{layer.vendor.seconds / layer.hone.seconds:.2f}",
    ]


def render(setup: str, layers: list[Layer]) -> tuple[str, float]:
    """The report, and oneDNN's weighted sum over Hone's."""
    own = sum(layer.count * layer.hone.seconds for layer in layers)
    vendor = sum(layer.count * layer.vendor.seconds for layer in layers)
    flops = sum(layer.count * layer.flops for layer in layers)
    total = [
        "**Weighted sum**",
        str(sum(layer.count for layer in layers)),
        str(sum(layer.trials for layer in layers)),
        report.duration(own),
        f"{flops / own / 1e9:.0f}",
        report.duration(vendor),
        f"**{vendor / own:.2f}**",
    ]
    headings = ["Layer", "Count", "Trials", "Hone", "GFLOP/s", "oneDNN", "Ratio"]
    return f"{setup}\n\n{report.table(headings, [total, *map(cells, layers)])}", vendor / own


def measure(arguments: argparse.Namespace, folder: Path) -> tuple[str, float]:
    onednn = build_peers()[0]
    model, threads, bundle = str(arguments.model.resolve()), arguments.threads, folder / "export"
    machine, peak = measure_machine(threads)
    print(f"Tuning for {arguments.time:g} s", flush=True)
    tuned = hone(["tune", model, "--time", str(arguments.time)], threads, folder)
    hone(["export", model, "--out", str(bundle), "--name", "net"], threads, folder)
    kernels = json.loads((bundle / "manifest.json").read_text(encoding="utf-8"))["kernels"]
    layers = []
    for kernel, task in zip(kernels, tuned["tasks"], strict=True):
        if kernel["ops"][0] not in HEADS:
            continue
        title, operation = operation_of(kernel)
        contestants = [onednn, exported(bundle / "libnet.so", kernel["name"])]
        times = compete(contestants, operation, threads, folder, arguments.rounds_time)
        own, vendor = times["Hone"], times["oneDNN"]
        layers.append(Layer(title, kernel["count"], task["trials"], operation.flops, own, vendor))
        print(task["name"], *cells(layers[-1]), vendor.variant, sep="  ", flush=True)
    if not layers:
        raise BenchError(f"{arguments.model} has no convolution or dense layer")
    setup = (
        f"Measured on {machine} against oneDNN {version_of(onednn)}, with {threads} threads, whose"
        f" FMA peak is {peak / 1e9:.0f} GFLOP/s.\nTuning took {tuned['wall_seconds']:.0f} s for"
        f" {len(kernels)} tasks and {tuned['trials']} trials, of which {tuned['failed']} failed,"
        f" and estimated a total of {report.duration(tuned['best_seconds'])}."
    )
    return render(setup, layers)


def run(arguments: argparse.Namespace) -> bool:
    """Whether the target is met."""
    if arguments.keep:
        arguments.keep.mkdir(parents=True)
    with nullcontext(arguments.keep) if arguments.keep else TemporaryDirectory() as folder:
        text, ratio = measure(arguments, Path(folder))
    verdict = "met" if ratio >= TARGET_RATIO else "missed"
    print(f"\n{text}\n\nThe target of {TARGET_RATIO}x is {verdict}.")
    if not arguments.no_write:
        before, _, after = report.split_document(DOCUMENT, BEGIN)
        DOCUMENT.write_text(f"{before}{BEGIN}\n\n{text}\n\n{report.END}{after}", encoding="utf-8")
    return ratio >= TARGET_RATIO


if __name__ == "__main__":
    sys.exit(run_to_the_end(lambda: run(parse_arguments())))
