"""TVM MetaSchedule's side of `./dev bench tvm`. It runs in the environment that has TVM.

tune CASE THREADS TRIALS FOLDER    leaves TVM's database and curve.json in FOLDER
serve CASE THREADS FOLDER ...      times the best kernel as a contestant; see contest.cpp
"""

import json
import math
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

# Imported by name, because the environment that checks types has no TVM.
np: Any = import_module("numpy")
tvm: Any = import_module("tvm")
te: Any = import_module("tvm.te")
tuner: Any = import_module("tvm.s_tir.meta_schedule")

SEED = 1


def matmul(side: int) -> Any:
    a, b = te.placeholder((side, side), name="A"), te.placeholder((side, side), name="B")
    k = te.reduce_axis((0, side), name="k")
    c = te.compute((side, side), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="C")
    return te.create_prim_func([a, b, c])


def convolution(side: int, channels: int) -> Any:
    """3x3, channels last, with bias and ReLU. TVM may lay out the weights as it likes, untimed."""
    shape = (1, side, side, channels)
    weights = te.placeholder((3, 3, channels, channels), name="F")
    bias, image = te.placeholder((channels,), name="bias"), te.placeholder(shape, name="X")
    padded = import_module("tvm.topi.nn").pad(image, (0, 1, 1, 0))
    r, s, c = (te.reduce_axis((0, extent)) for extent in (3, 3, channels))
    total = te.compute(
        shape,
        lambda n, y, x, o: te.sum(padded[n, y + r, x + s, c] * weights[r, s, c, o], (r, s, c)),
        name="S",
        attrs={"layout_free_placeholders": [weights]},
    )
    result = te.compute(shape, lambda *i: te.max(total(*i) + bias[i[3]], 0.0), name="Y")
    return te.create_prim_func([weights, bias, image, result])


WORKLOADS = {
    "matmul-512": lambda: matmul(512),
    "matmul-509": lambda: matmul(509),
    "conv-56-64to64-3x3": lambda: convolution(56, 64),
}


def host_target(threads: int) -> Any:
    cpu = tvm.target.codegen.llvm_get_system_cpu()
    return tvm.target.Target({"kind": "llvm", "mcpu": cpu, "num-cores": threads})


def skip_intrinsics() -> None:
    """TVM starts its build processes anew for each batch, and each spends half a minute defining
    GPU intrinsics, within the 30 seconds that a build may take. No f32 CPU kernel uses them."""
    name = "tvm.s_tir.tensor_intrin"
    sys.modules[name] = ModuleType(name)


def tune(case: str, threads: int, trials: int, folder: Path) -> None:
    began = time.monotonic()
    batches: list[dict[str, Any]] = []

    def apply(_self: Any, *batch: Any) -> None:
        results = batch[-1]
        times = [float(result.run_secs[0]) if result.run_secs else None for result in results]
        batches.append({"wall_seconds": time.monotonic() - began, "seconds": times})

    base = tuner.measure_callback.PyMeasureCallback
    derive = import_module("tvm.ir.utils").derived_object
    recorder = derive(type("Curve", (base,), {"apply": apply}))
    tuner.tune_tir(
        WORKLOADS[case](),
        host_target(threads),
        str(folder),
        trials,
        builder=tuner.builder.LocalBuilder(initializer=skip_intrinsics),
        measure_callbacks=[*tuner.MeasureCallback.create("default"), recorder()],
        num_tuning_cores=len(os.sched_getaffinity(0)),
        seed=SEED,
    )
    wall = time.monotonic() - began
    curve = {"version": tvm.__version__, "wall_seconds": wall, "batches": batches}
    (folder / "curve.json").write_text(json.dumps(curve))


def draw_tensors(shapes: list[Any]) -> list[Any]:
    """The values that problem.cpp draws."""
    random = np.random.RandomState(1)
    bits = (random.randint(0, 2**32, shape, dtype=np.uint32) for shape in shapes)
    return [tvm.runtime.tensor((each / 2**31 - 1).astype(np.float32)) for each in bits]


def build(module: Any, threads: int) -> tuple[Any, list[Any]]:
    """The kernel and its arguments, of which the last is the output."""
    arguments = tuner.arg_info.ArgInfo.from_prim_func(module["main"])
    shapes = [tuple(map(int, argument.shape)) for argument in arguments]
    return tvm.build(module, target=host_target(threads)), draw_tensors(shapes)


def take_turn(kernel: Any, tensors: list[Any]) -> float:
    """As takeTurn in contest.cpp, with TVM's own timer, so that Python adds nothing."""

    def samples(calls: int, count: int) -> list[float]:
        timer = kernel.time_evaluator("main", tvm.cpu(), number=calls, repeat=count)
        return sorted(timer(*tensors).results)

    quickest = samples(1, 5)[0]
    calls = math.ceil(1e-3 / quickest)
    turn = samples(calls, max(2, math.ceil(30e-3 / (calls * quickest))))
    return turn[len(turn) // 20]


def serve(case: str, threads: int, folder: Path, settings: dict[str, str]) -> None:
    database = tuner.database.JSONDatabase(work_dir=str(folder))
    best = tuner.tir_integration.compile_tir(database, WORKLOADS[case](), host_target(threads)).mod
    # Laying out the weights is part of the checked kernel, and not of the timed one.
    without_layout = import_module("tvm.s_tir.transform").RemoveWeightLayoutRewriteBlock
    timed = build(without_layout(skip_tensor_rewrite=True)(best), threads)
    checked, tensors = build(best, threads)
    print(tvm.__version__, "best", sep="\n", flush=True)
    for line in sys.stdin:
        if line.startswith("time"):
            print(take_turn(*timed), flush=True)
            continue
        checked(*tensors)
        want = np.fromfile(settings["reference"], dtype=np.float32)
        errors = abs(tensors[-1].numpy().ravel() - want) / (abs(want) + np.sqrt(np.mean(want**2)))
        print(np.nan_to_num(errors, nan=np.inf).max(), flush=True)


def main() -> None:
    job, case, threads, *rest = sys.argv[1:]
    os.environ["TVM_NUM_THREADS"] = threads
    if job == "tune":
        tune(case, int(threads), int(rest[0]), Path(rest[1]))
    else:
        settings = {key: value for key, _, value in (word.partition("=") for word in rest[1:])}
        serve(case, int(threads), Path(rest[0]), settings)


if __name__ == "__main__":
    main()
