#!/usr/bin/env python3
"""Compile every kernel to the PTX that the crate embeds. It needs no GPU and no CUDA toolkit.

    pip install nvidia-cuda-nvrtc-cu12==12.0.140
    python3 kernels/compile.py            rewrite kernels/ptx
    python3 kernels/compile.py --check    fail if kernels/ptx is stale

That version of NVRTC is used because it emits PTX 8.0, which every driver from 525 on accepts.
"""

import ctypes
import importlib.metadata
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

PACKAGE, VERSION = "nvidia-cuda-nvrtc-cu12", "12.0.140"
KERNELS = Path(__file__).parent

# src/cuda/plan.rs refuses a device that is older than a kernel's architecture.
ARCHITECTURE = {"warp": "compute_70"}
OLDEST_ARCHITECTURE = "compute_52"

# Floats must round exactly as they do on the CPU.
OPTIONS = ["--std=c++17", "--fmad=false", "--prec-div=true", "--ftz=false"]


def load_nvrtc() -> ctypes.CDLL:
    package = importlib.metadata.distribution(PACKAGE)
    if package.version != VERSION:
        sys.exit(f"{PACKAGE} is {package.version}; install {VERSION}")
    folder = Path(str(package.locate_file("nvidia/cuda_nvrtc/lib")))
    ctypes.CDLL(str(folder / "libnvrtc-builtins.so.12.0"))
    return ctypes.CDLL(str(folder / "libnvrtc.so.12"))


def strings(texts: list[str]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))


def compile_kernel(source: Path) -> str:
    nvrtc, program, headers = load_nvrtc(), ctypes.c_void_p(), sorted(KERNELS.glob("*.cuh"))

    def fetch(what: str) -> str:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    texts, names = strings([h.read_text("utf-8") for h in headers]), strings([h.name for h in headers])
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), source.name.encode(), len(headers), texts, names)
    options = [*OPTIONS, f"--gpu-architecture={ARCHITECTURE.get(source.stem, OLDEST_ARCHITECTURE)}"]
    if nvrtc.nvrtcCompileProgram(program, len(options), strings(options)):
        raise RuntimeError(fetch("ProgramLog"))
    return fetch("PTX")


def main() -> int:
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    sources = sorted(KERNELS.glob("*.cu"))
    with ProcessPoolExecutor() as pool:
        targets = [KERNELS / "ptx" / f"{source.stem}.ptx" for source in sources]
        compiled = dict(zip(targets, pool.map(compile_kernel, sources), strict=True))
    stale = [path for path, ptx in compiled.items() if not path.exists() or path.read_text("utf-8") != ptx]
    if sys.argv[1:] and stale:
        sys.exit(f"stale: {', '.join(path.name for path in stale)}; run python3 kernels/compile.py")
    for path in stale:
        path.write_text(compiled[path], "utf-8", newline="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
