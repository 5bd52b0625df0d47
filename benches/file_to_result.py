#!/usr/bin/env python3
"""Time `histoscope count FILE` against `vips hist_find`, each as a whole process.

    benches/file_to_result.py target/release/histoscope [--megapixels 24 240] [--wide] [--folder DIR]

Both programs' counts are checked against numpy's before they are timed. Needs `vips`, GNU `time`, and
the Python packages numpy, Pillow, scikit-image, tifffile and imagecodecs.
"""

import argparse
import importlib
import json
import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

Samples = NDArray[np.uint8] | NDArray[np.uint16]
Counts = NDArray[np.int64]

PHOTOS = ("astronaut.png", "coffee.png", "chelsea.png", "motorcycle_left.png", "ihc.png", "rocket.jpg")
CELL = 500
SENSOR_NOISE = 1.0  # in 8-bit levels
# JPEG decoders may round differently, so their counts are compared by the mean, in levels.
LOSSY_TOLERANCE = 0.25

Image.MAX_IMAGE_PIXELS = None


def photograph(megapixels: int) -> NDArray[np.uint16]:
    """A 3:2 mosaic of real photographs in 16 bits. Noise keeps a compressor from seeing a cell twice."""
    folder = Path(importlib.import_module("skimage").__path__[0]) / "data"
    photos = [Image.open(folder / name).convert("RGB") for name in PHOTOS]
    doubled = [np.asarray(p.resize((p.width * 2, p.height * 2), Image.Resampling.BICUBIC)) for p in photos]
    height = round(math.sqrt(megapixels * 1e6 / 1.5))
    mosaic = np.empty((height, height * 3 // 2, 3), np.uint16)
    random = np.random.default_rng(1)
    for y in range(0, mosaic.shape[0], CELL):
        for x in range(0, mosaic.shape[1], CELL):
            cell = mosaic[y : y + CELL, x : x + CELL]
            photo = doubled[random.integers(len(doubled))]
            top, left = (random.integers(size - CELL) for size in photo.shape[:2])
            crop = photo[top : top + cell.shape[0], left : left + cell.shape[1]]
            noisy = crop + SENSOR_NOISE * random.standard_normal(cell.shape, np.float32)
            cell[...] = np.clip(noisy * 257, 0, 65535)
    return mosaic


def eight_bit(samples: NDArray[np.uint16]) -> Image.Image:
    return Image.fromarray((samples >> 8).astype(np.uint8))


@dataclass(frozen=True)
class Kind:
    title: str
    name: str
    write: Callable[[Path, NDArray[np.uint16]], object]


KINDS = (
    Kind("JPEG", "photo.jpg", lambda path, samples: eight_bit(samples).save(path, quality=90)),
    Kind("PNG", "photo.png", lambda path, samples: eight_bit(samples).save(path)),
    Kind(
        "16-bit tiled deflate TIFF",
        "tiled.tif",
        lambda path, samples: tifffile.imwrite(path, samples, tile=(256, 256), compression="zlib", predictor=True),
    ),
    Kind("16-bit uncompressed TIFF", "plain.tif", lambda path, samples: tifffile.imwrite(path, samples)),
)

# Reported, but kept out of the mean: the target is set for the four kinds above.
OTHER_KINDS = (
    Kind(
        "JPEG with restart markers",
        "restarts.jpg",
        lambda path, samples: eight_bit(samples).save(path, quality=90, restart_marker_rows=1),
    ),
    Kind(
        "progressive JPEG",
        "progressive.jpg",
        lambda path, samples: eight_bit(samples).save(path, quality=90, progressive=True),
    ),
    Kind(
        "8-bit LZW TIFF",
        "lzw.tif",
        lambda path, samples: tifffile.imwrite(path, np.asarray(eight_bit(samples)), compression="lzw", predictor=True),
    ),
    Kind(
        "16-bit tiled Zstandard TIFF",
        "zstd.tif",
        lambda path, samples: tifffile.imwrite(path, samples, tile=(256, 256), compression="zstd", predictor=True),
    ),
)


def numpy_counts(path: Path) -> Counts:
    samples: Samples = tifffile.imread(path) if path.suffix == ".tif" else np.asarray(Image.open(path))
    values = 1 << 8 * samples.itemsize
    return np.array([np.bincount(samples[..., c].ravel(), minlength=values) for c in range(3)])


def histoscope_counts(binary: Path, path: Path) -> Counts:
    command = [str(binary), "count", str(path), "--range", "full", "--bins", "each", "--format", "json"]
    page = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return np.array([channel["counts"] for channel in page["channels"]])


def vips_counts(path: Path, scratch: Path, values: int) -> Counts:
    subprocess.run(["vips", "hist_find", str(path), str(scratch / "counts.raw")], check=True)
    counts = np.fromfile(scratch / "counts.raw", np.uint32).reshape(-1, 3).T.astype(np.int64)
    return np.pad(counts, ((0, 0), (0, values - counts.shape[1])))


def check(program: str, path: Path, got: Counts, wanted: Counts) -> None:
    if path.suffix == ".jpg":
        shift = (got - wanted) @ np.arange(wanted.shape[1]) / wanted.sum(axis=1)
        right = np.array_equal(got.sum(axis=1), wanted.sum(axis=1)) and np.abs(shift).max() < LOSSY_TOLERANCE
    else:
        right = np.array_equal(got, wanted)
    if not right:
        raise SystemExit(f"{program} counts {path.name} differently from numpy")


def median_ms(commands: list[list[str]], runs: int) -> list[float]:
    """The commands take turns, so that a busy moment costs them all alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, taken in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            taken.append((time.perf_counter() - start) * 1000)
    return [statistics.median(taken) for taken in times]


def peak_mb(command: list[str]) -> float:
    """A child of this process would report at least this process's own peak, so `time` starts it."""
    timed = subprocess.run(["time", "-f", "%M", *command], check=True, capture_output=True)
    return int(timed.stderr.split()[-1]) * 1024 / 1e6


def race(binary: Path, title: str, path: Path, runs: int) -> float:
    """Prints one row, and returns how many times faster histoscope is."""
    wanted = numpy_counts(path)
    check("histoscope", path, histoscope_counts(binary, path), wanted)
    check("vips", path, vips_counts(path, path.parent, wanted.shape[1]), wanted)
    commands = [[str(binary), "count", str(path)], ["vips", "hist_find", str(path), str(path.parent / "counts.v")]]
    ours, theirs = median_ms(commands, runs)
    peaks = " | ".join(f"{peak_mb(command):.0f}" for command in commands)
    print(f"| {title} | {path.stat().st_size / 1e6:.2f} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f}× | {peaks} |")
    return theirs / ours


def make_inputs(folder: Path, megapixels: int, kinds: tuple[Kind, ...] = KINDS) -> list[Path]:
    paths = [folder / f"{megapixels}mp-{kind.name}" for kind in kinds]
    if not all(path.exists() for path in paths):
        samples = photograph(megapixels)
        for kind, path in zip(kinds, paths, strict=True):
            kind.write(path, samples)
    return paths


def time_commands(binary: Path, folder: Path, runs: int) -> None:
    """The other commands, and stacks of small pages, with no peer."""
    jpeg, _, _, plain = make_inputs(folder, 24)
    green = tifffile.imread(plain)[..., 1]
    pages = green[:3200, :5120].reshape(50, 64, 80, 64).swapaxes(1, 2).reshape(-1, 64, 64)
    floats, bytes_stack, words_stack = folder / "floats.tif", folder / "stack8.tif", folder / "stack16.tif"
    tifffile.imwrite(floats, green / np.float32(65535))
    tifffile.imwrite(bytes_stack, (pages >> 8).astype(np.uint8), photometric="minisblack")
    tifffile.imwrite(words_stack, pages, photometric="minisblack")
    inputs = {
        "24 MP JPEG": (jpeg, ["stats", "equalize -o out.tif"]),
        "24 MP 16-bit uncompressed TIFF": (plain, ["stats", "count --bins each", "equalize -o out.tif"]),
        "24 MP gray `f32` TIFF": (floats, ["count", "stats"]),
        "4,000 pages of 64 × 64, 8-bit": (bytes_stack, ["count", "count --pool", "stats"]),
        "4,000 pages of 64 × 64, 16-bit": (words_stack, ["count", "count --pool", "stats"]),
    }
    print("\n| file | command | ms | peak MB |\n" + "| --- " * 4 + "|")
    for title, (path, calls) in inputs.items():
        for call in calls:
            words = [str(folder / word) if word == "out.tif" else word for word in call.split()]
            command = [str(binary), *words, str(path)]
            print(f"| {title} | `{call}` | {median_ms([command], runs)[0]:.0f} | {peak_mb(command):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda name: Path(name).absolute())
    parser.add_argument("--megapixels", type=int, nargs="+", default=[24])
    parser.add_argument("--wide", action="store_true", help="also time other kinds of file, and other commands")
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--folder", type=Path, help="keep the inputs here, and use those that it already holds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        print("| file | MB | histoscope, ms | vips, ms | speed-up | histoscope, peak MB | vips, peak MB |")
        print("| --- " * 7 + "|")
        eight_bit(photograph(1)[:100, :100]).save(folder / "small.png")
        race(options.binary, "100 × 100 PNG", folder / "small.png", options.runs)
        for megapixels in options.megapixels:
            ratios = [
                race(options.binary, f"{megapixels} MP {kind.title}", path, options.runs)
                for kind, path in zip(KINDS, make_inputs(folder, megapixels), strict=True)
            ]
            mean = f"**{statistics.geometric_mean(ratios):.2f}×** ({min(ratios):.2f}× to {max(ratios):.2f}×)"
            print(f"| **{megapixels} MP, geometric mean** | | | | {mean} | | |")
        if options.wide:
            for kind, path in zip(OTHER_KINDS, make_inputs(folder, 24, OTHER_KINDS), strict=True):
                race(options.binary, f"24 MP {kind.title}", path, options.runs)
            time_commands(options.binary, folder, options.runs)


if __name__ == "__main__":
    main()
