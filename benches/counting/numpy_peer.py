"""Do one row of the wide table on ./samples in numpy's quickest way, and print its microseconds and answer as JSON.

The arguments are the dtype, height, width and channels, and the job that numpy.rs makes.
"""

import io
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

height, width, channels = (int(length) for length in sys.argv[2:5])
job = json.loads(sys.argv[5])
samples = np.fromfile("samples", sys.argv[1])
is_narrow_integer = samples.dtype.kind != "f" and samples.itemsize <= 2


def channel_of(pixels: Array, channel: int | str) -> Array:
    if isinstance(channel, int):
        return pixels[..., channel]
    is_whole = channel == "luma" and is_narrow_integer
    r, g, b = (pixels[..., k].astype("u4" if is_whole else "f4", copy=False) for k in range(3))
    if is_whole:
        return np.asarray((2126 * r + 7152 * g + 722 * b + 5000) // 10000)
    if channel == "luma":
        return np.asarray(0.2126 * r + 0.7152 * g + 0.0722 * b)
    top = np.maximum(np.maximum(r, g), b)
    chroma = top - np.minimum(np.minimum(r, g), b)
    if channel == "saturation":
        return np.asarray(np.where(top == 0, top, chroma / top))
    is_red, is_green = top == r, top == g
    rise = np.where(is_red, g - b, np.where(is_green, b - r, r - g))
    return np.asarray(rise / chroma * 60 + np.where(is_red, (g < b) * np.float32(360), np.where(is_green, np.float32(120), 240)))


def histogram(values: Array, edges: Array) -> Array:
    if job["nodata"] is not None:
        values = values[values != job["nodata"]]
    # The range is found for the time that it takes. The edges are Histoscope's, so that the counts compare.
    if job["range"] == "extremes":
        _ = values.min(), values.max()
    elif job["range"] == "percentiles":
        np.percentile(values, [1, 99])
    if is_narrow_integer and values.dtype.kind != "f":
        low, end = int(edges[0]), int(edges[-1])
        by_value = np.bincount((values - low if low else values).ravel(), minlength=end - low)
        return np.add.reduceat(by_value[: end - low], edges[:-1].astype(int) - low)
    if values.dtype == np.float16:
        values = values.astype(np.float32)
    if job["clamps"]:
        values = values.clip(edges[0].item(), edges[-1].item())
    if job["is_log"]:
        return np.histogram(values, edges.astype(values.dtype))[0]
    return np.histogram(values, len(edges) - 1, (edges[0].item(), edges[-1].item()))[0]


def counting() -> Callable[[], Any]:
    x, y, columns, rows = job["region"]
    image = samples.reshape(channels, height, width).transpose(1, 2, 0) if job["is_planar"] else samples.reshape(height, width, channels)
    edges, region = np.fromfile("edges"), image[y : y + rows, x : x + columns]
    mask = np.fromfile("mask", bool).reshape(height, width) if job["has_mask"] else ...

    def count() -> Array:
        keep = region[..., 3] != 0 if job["skip_transparent"] else mask
        return np.concatenate([histogram(channel_of(region, channel)[keep], edges) for channel in job["channels"]])

    return count


def describe() -> list[Any]:
    mode = []
    if is_narrow_integer:
        mode = [np.bincount(samples).argmax()]
    elif samples.dtype.kind != "f":
        values, counts = np.unique(samples, return_counts=True)
        mode = [values[counts.argmax()]]
    ranks = np.percentile(samples, [1, 50, 99])
    return [samples.min(), samples.max(), *ranks, *mode, samples.mean(dtype=float), samples.std(dtype=float, ddof=1)]


def equalize() -> Array:
    sums = np.bincount(samples).cumsum()
    above = sums - sums[sums > 0][0]
    return spaced(np.rint(above * (255 / above[-1])).astype(np.uint8).take(samples))


def count_pages() -> list[Any]:
    pages = samples[: len(samples) // 4096 * 4096].reshape(-1, 4096)
    return [np.bincount(page, minlength=256)[100] for page in pages]


def writing_csv() -> Callable[[], Any]:
    rows = np.column_stack([np.arange(65536), np.arange(65536), np.arange(1, 65537), np.bincount(samples, minlength=65536)])

    def write() -> list[int]:
        text = io.StringIO()
        np.savetxt(text, rows, "photo.png,0,gray,%d,%d,%d,%d")
        return [text.getvalue().count("\n")]

    return write


def spaced(values: Array) -> Array:
    return values[::1000]


def chosen_work() -> Callable[[], Any]:
    if job["operation"] == "Count":
        return counting()
    if job["operation"] == "Csv":
        return writing_csv()
    out = samples.copy()
    others: dict[str, Callable[[], Any]] = {
        "Statistics": describe,
        "Equalize": equalize,
        "Pages": count_pages,
        "Sort": lambda: spaced(np.sort(samples)),
        "PrefixSum": lambda: spaced(np.cumsum(samples, out=out)),
    }
    return others[job["operation"]]


np.seterr(invalid="ignore")
work = chosen_work()
times: list[float] = []
while len(times) < 3 or (len(times) < 101 and sum(times) < 0.2):
    start = time.perf_counter()
    answer = work()
    times.append(time.perf_counter() - start)
print(json.dumps([1e6 * statistics.median(times), np.asarray(answer).tolist()]))
