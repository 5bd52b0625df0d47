#!/usr/bin/env python3
"""Time histoscope on folders of JPEGs beside a Python process pool with OpenCV, on the same cores.

    pip install numpy opencv-python-headless scikit-image
    python benches/survey.py target/release/histoscope SCRATCH_FOLDER

The folders are made once, from the photographs that come with scikit-image. Needs GNU time.
"""

import argparse
import csv
import itertools
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# What histoscope is asked, and the columns whose product gives a row's sum of values.
JOBS = {
    "count": (["count"], ("lower", "count")),
    "count --pool": (["count", "--pool"], ("lower", "count")),
    "stats": (["stats"], ("mean", "count")),
}


def histograms(path: str) -> Array:
    image = cv2.imread(path, cv2.IMREAD_UNCHANGED)
    assert image is not None, path
    return np.array([cv2.calcHist([image], [channel], None, [256], [0, 256]).ravel() for channel in (2, 1, 0)], "i8")


def count_rows(name: str, counts: Array) -> str:
    channels = zip("rgb", counts.tolist(), strict=True)
    return "".join(f"{name},{channel},{at},{at + 1},{n}\n" for channel, row in channels for at, n in enumerate(row))


def count_file(path: str) -> str:
    return count_rows(path, histograms(path))


def describe_file(path: str) -> str:
    """From the histograms, which is several times faster than asking numpy about the pixels."""
    values, rows = np.arange(256), []
    for channel, counts in zip("rgb", histograms(path), strict=True):
        total, present = counts.sum(), np.flatnonzero(counts)
        mean = counts @ values / total
        stddev = np.sqrt(counts @ (values - mean) ** 2 / (total - 1))
        median = np.searchsorted(counts.cumsum(), total / 2)
        rows.append(f"{path},{channel},{total},{present[0]},{present[-1]},{mean},{stddev},{median},{counts.argmax()}\n")
    return "".join(rows)


def run_peer(job: str, folder: Path) -> None:
    paths = sorted(str(path) for path in folder.rglob("*.jpg"))
    cv2.setNumThreads(1)
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        chunk = max(1, len(paths) // 200)
        if job == "stats":
            print("file,channel,count,min,max,mean,stddev,median,mode")
            sys.stdout.writelines(pool.imap(describe_file, paths, chunk))
            return
        print("file,channel,lower,upper,count")
        if job == "count":
            sys.stdout.writelines(pool.imap(count_file, paths, chunk))
        else:
            pooled = sum(pool.imap_unordered(histograms, paths, chunk), np.zeros((3, 256), "i8"))
            sys.stdout.write(count_rows("pooled", pooled))


def mosaics(width: int, height: int) -> Iterator[Array]:
    """Endless different crops of a wall of photographs, which keep their own sharpness and grain."""
    from skimage import data

    sources: list[Callable[[], Array]] = [data.astronaut, data.coffee, data.rocket, data.immunohistochemistry]
    photos = [source()[:400, :500, ::-1] for source in sources]
    random = np.random.default_rng(1)
    while True:
        rows = [[photos[random.integers(4)] for _ in range(width // 500 + 2)] for _ in range(height // 400 + 2)]
        x, y = random.integers(400, size=2)
        yield np.vstack([np.hstack(row) for row in rows])[y : y + height, x : x + width]


def make_folder(folder: Path, files: int, width: int, height: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / f"{files - 1:05}.jpg").exists():
        for index, image in enumerate(itertools.islice(mosaics(width, height), files)):
            cv2.imwrite(str(folder / f"{index:05}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 90])


def link_tenfold(folder: Path) -> Path:
    tenfold = folder.with_name(f"{folder.name}-x10")
    if not tenfold.exists():
        tenfold.mkdir()
        for path in folder.iterdir():
            for copy in range(10):
                (tenfold / f"{copy}{path.name}").hardlink_to(path)
    return tenfold


@dataclass
class Run:
    seconds: float
    peak_mb: float


def timed(command: list[str], output: Path) -> Run:
    with output.open("wb") as out:
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", *command], stdout=out, stderr=subprocess.PIPE, check=True)
        return Run(time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6)


def samples_and_mean(table: Path, columns: tuple[str, str]) -> tuple[int, float]:
    samples, total = 0, 0.0
    with table.open(newline="") as text:
        for row in csv.DictReader(text):
            samples += int(row[columns[1]])
            total += float(row[columns[0]]) * int(row[columns[1]])
    return samples, total / samples


def spread(runs: list[Run]) -> str:
    seconds = [run.seconds for run in runs]
    return f"{statistics.median(seconds):.2f} ({min(seconds):.2f}–{max(seconds):.2f})"


def race(binary: str, folder: Path, job: str, rounds: int) -> None:
    words, columns = JOBS[job]
    commands = [[binary, *words, str(folder)], [sys.executable, __file__, "--peer", job, binary, str(folder)]]
    outputs = [folder.with_name("ours.csv"), folder.with_name("peer.csv")]
    turns = [[timed(command, output) for command, output in zip(commands, outputs, strict=True)] for _ in range(rounds)]
    ours, peer = ([turn[side] for turn in turns] for side in (0, 1))
    # Two JPEG decoders may round a sample differently, so the means agree closely but not exactly.
    (our_samples, our_mean), (peer_samples, peer_mean) = (samples_and_mean(output, columns) for output in outputs)
    assert our_samples == peer_samples and abs(our_mean - peer_mean) < 0.5, (our_mean, peer_mean)
    ratio = statistics.median(theirs.seconds / own.seconds for own, theirs in turns)
    print(f"| {folder.name} | `{job}` | {spread(ours)} | {spread(peer)} | {ratio:.2f}× |", flush=True)


def scale(binary: str, folder: Path, job: str) -> None:
    cells = []
    for each in (folder, link_tenfold(folder)):
        run = timed([binary, *JOBS[job][0], str(each)], Path(os.devnull))
        cells += [f"{run.seconds / len(os.listdir(each)) * 1e3:.2f}", f"{run.peak_mb:.1f}"]
    print(f"| {folder.name} | `{job}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side gets; 0 leaves the race out")
    parser.add_argument("--tenfold", action="store_true", help="also run on ten times as many files")
    parser.add_argument("--peer", choices=JOBS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        run_peer(arguments.peer, arguments.scratch)
        return
    folders = [arguments.scratch / "small", arguments.scratch / "large"]
    make_folder(folders[0], 5000, 500, 375)
    make_folder(folders[1], 200, 4000, 3000)
    rows = [(folder, job) for folder in folders for job in JOBS]
    print(f"{len(os.sched_getaffinity(0))} cores, OpenCV {cv2.__version__}, load {os.getloadavg()[0]:.1f}")
    if arguments.rounds:
        print("\n| folder | job | histoscope, s | OpenCV pool, s | speed-up |\n| --- | --- | --- | --- | --- |")
        for folder, job in rows:
            race(arguments.binary, folder, job, arguments.rounds)
    if arguments.tenfold:
        print("\n| folder | job | ms a file | peak MB | ×10: ms a file | ×10: peak MB |\n" + "| --- " * 6 + "|")
        for folder, job in rows:
            scale(arguments.binary, folder, job)


if __name__ == "__main__":
    main()
