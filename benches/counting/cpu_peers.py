"""Time each CPU peer on ./samples, check it against ./counts, and print the medians in milliseconds as JSON.

The arguments are the dtype, height, width and channels.

    pip install numpy opencv-python-headless ihist boost-histogram
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import boost_histogram as bh
import cv2
import ihist
import numpy as np
from numpy.typing import NDArray

image = np.fromfile("samples", sys.argv[1]).reshape([int(length) for length in sys.argv[2:5]])
channels = image.shape[2]
expected = np.fromfile("counts", np.uint64).reshape(channels, -1)
bins = expected.shape[1]
is_float = image.dtype.kind == "f"
end = 1 if is_float else bins


def with_opencv() -> list[Any]:
    return [cv2.calcHist([image], [channel], None, [bins], [0, end]) for channel in range(channels)]


def with_ihist() -> Any:
    return ihist.histogram(image, bits=bins.bit_length() - 1)


def with_boost() -> list[Any]:
    axis = bh.axis.Regular(bins, 0, 1) if is_float else bh.axis.Integer(0, bins)
    planes = (image[..., channel].ravel() for channel in range(channels))
    return [bh.Histogram(axis, storage=bh.storage.Int64()).fill(plane, threads=os.cpu_count()).values() for plane in planes]


def median_ms(count: Callable[[], Any]) -> float:
    counts: NDArray[Any] = np.asarray(count()).reshape(expected.shape)
    # OpenCV answers in float32, which is not exact past 2^24.
    if not np.allclose(counts, expected, rtol=1e-6 if count is with_opencv else 0, atol=0):
        sys.exit(f"{count.__name__} counts differently")
    times: list[float] = []
    while len(times) < 3 or (len(times) < 101 and sum(times) < 0.2):
        start = time.perf_counter()
        count()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


peers = {"OpenCV": with_opencv, "boost-histogram": with_boost} | ({} if is_float else {"ihist": with_ihist})
print(json.dumps({name: median_ms(count) for name, count in peers.items()}))
