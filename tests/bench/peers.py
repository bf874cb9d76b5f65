"""Finds or installs the vendor libraries, and builds the contestants."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from contest import BenchError, Contestant

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build/bench"
PREFIX_VARIABLE = "HONE_BENCH_PEERS"
PACKAGES = ["onednn>=3=omp_*", "openblas", *(["mkl"] if platform.machine() == "x86_64" else [])]


def peer_prefix() -> Path:
    if named := os.environ.get(PREFIX_VARIABLE):
        return Path(named).resolve()
    prefix = ROOT / "build/peers"
    if (prefix / "lib/libdnnl.so").exists():
        return prefix
    installer = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if not installer:
        raise BenchError(
            "the benchmark needs current oneDNN and OpenBLAS: install micromamba, which fetches"
            f" them, or set {PREFIX_VARIABLE} to a prefix that has them in include/ and lib/"
        )
    command = [installer, "create", "--yes", "--prefix", str(prefix)]
    command += ["--override-channels", "--channel", "conda-forge", *PACKAGES]
    subprocess.run(command, stdout=sys.stderr, check=True)
    return prefix


def build_peers() -> list[Contestant]:
    """oneDNN, OpenBLAS and, where it is installed, MKL."""
    prefix = peer_prefix()
    for needed in ("include/oneapi/dnnl/dnnl.hpp", "lib/libdnnl.so", "lib/libopenblas.so"):
        if not (prefix / needed).exists():
            raise BenchError(f"{prefix / needed} is missing")
    source = str(Path(__file__).parent / "contestants")
    configure = ["cmake", "-G", "Ninja", "-S", source, "-B", str(PROGRAMS), f"-DPEERS={prefix}"]
    subprocess.run(configure, stdout=subprocess.DEVNULL, check=True)
    subprocess.run(["cmake", "--build", str(PROGRAMS)], stdout=sys.stderr, check=True)

    libraries = {"OpenBLAS": prefix / "lib/libopenblas.so", "MKL": prefix / "lib/libmkl_rt.so"}
    return [Contestant("oneDNN", [str(PROGRAMS / "onednn")])] + [
        Contestant(name, [str(PROGRAMS / "blas"), f"library={library}"])
        for name, library in libraries.items()
        if library.exists()
    ]


def exported(library: Path, kernel: str = "kernel") -> Contestant:
    command = [str(PROGRAMS / "exported"), f"library={library}", f"kernel={kernel}"]
    return Contestant("Hone", command)
