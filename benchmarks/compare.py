"""Compares OpenHcoll with the collectives of other MPI libraries, cell by cell.

The time from core to core can change several-fold between two runs. So all libraries are started
together and sleep. Each cell goes round them in turns of a few milliseconds, and a speed-up is the
median of the ratios within a round. A cell's rival is the library that is fastest in it.
"""

import argparse
import json
import math
import os
import random
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean, median

import libraries
from libraries import HOST, Shape

PLAIN_CALLS = [
    *("barrier", "bcast", "reduce", "allreduce", "allgather", "alltoall", "alltoallv", "gather"),
    *("scatter", "reduce_scatter_block", "iallreduce"),
]
# Each with the collective that it is in the statistics.
HABITS = {
    "allreduce_in_place": "allreduce",
    "allreduce_maxloc": "allreduce",
    "allreduce_user_op": "allreduce",
    "allreduce_persistent": "allreduce_init",
    "allreduce_overtaking": "iallreduce",
    "allreduce_new_comm": "allreduce",
    "allreduce_intercomm": "allreduce",
    "bcast_strided": "bcast",
    "ibcast": "ibcast",
    "ialltoall": "ialltoall",
    "alltoall_in_place": "alltoall",
    "alltoallv_sparse": "alltoallv",
    "alltoallw_transpose": "alltoallw",
    "allgatherv_skewed": "allgatherv",
    "gatherv": "gatherv",
    "exscan": "exscan",
    "neighbor_alltoall": "neighbor_alltoall",
    "neighbor_allgather": "neighbor_allgather",
}
OURS = "ours"
# One size is drawn between each two of these powers of two.
SIZE_BANDS = [3, 7, 12, 16, 19, 22]
SECONDS_TO_ANSWER = 60


class Job:
    """One library's ranks, which run timer.c."""

    def __init__(self, name: str, command: list[str], work: Path, ranks: int) -> None:
        self.name, self.command, self.work, self.ranks = name, command, work, ranks
        self.checksum = ""
        self.start()

    def start(self) -> None:
        folder = Path(tempfile.mkdtemp(dir=self.work))
        pipes = [*(folder / f"in.{rank}" for rank in range(self.ranks)), folder / "out"]
        for pipe in pipes:
            os.mkfifo(pipe)
        *self.requests, self.answers = (os.open(pipe, os.O_RDWR) for pipe in pipes)
        self.log = folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, str(folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def tell(self, line: str) -> None:
        for pipe in self.requests:
            os.write(pipe, f"{line}\n".encode())

    def time(self, call: str, size: int) -> float:
        """Microseconds per call. A rival that fails gets infinity, and is started again."""
        self.tell(f"{call} {size}")
        deadline = time.monotonic() + SECONDS_TO_ANSWER
        while not select.select([self.answers], [], [], 0.5)[0]:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.fail(f"failed at {call} {size}")
                self.stop(seconds=0)
                self.start()
                return math.inf
        microseconds, self.checksum = os.read(self.answers, 128).decode().split()
        return float(microseconds)

    def fail(self, what: str) -> None:
        if self.name in (OURS, HOST):
            sys.exit(f"{self.log.read_text()}{self.name} {what}")
        print(f"{self.name} {what}, and is left out of that cell")

    def stop(self, seconds: float = 10) -> None:
        self.tell("quit 0")
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGTERM)
            self.process.wait()


@dataclass
class Cell:
    call: str
    size: int
    times: dict[str, list[float]]  # by library, for each round

    def microseconds(self, name: str) -> float:
        return math.inf if math.inf in self.times[name] else median(self.times[name])

    @property
    def rival(self) -> str:
        return min((name for name in self.times if name != OURS), key=self.microseconds)

    def speedup(self, over: str | None = None) -> float:
        theirs = self.times[over or self.rival]
        return median(other / ours for other, ours in zip(theirs, self.times[OURS], strict=True))


def time_cell(jobs: list[Job], call: str, size: int, rounds: int) -> Cell:
    times: dict[str, list[float]] = {job.name: [] for job in jobs}
    for first in range(rounds):
        for turn in range(len(jobs)):
            job = jobs[(first + turn) % len(jobs)]
            if math.inf not in times[job.name]:
                times[job.name].append(job.time(call, size))
    for job in jobs:
        if math.inf not in times[job.name] and job.checksum != jobs[0].checksum:
            job.fail(f"received other data than {jobs[0].name} at {call} {size}")
            times[job.name].append(math.inf)
    return Cell(call, size, times)


def check_calls_were_ours(statistics_file: Path, calls: list[str], shape: Shape) -> None:
    statistics = json.loads(statistics_file.read_text())
    if statistics["nodes"] != shape.nodes:
        sys.exit(f"OpenHcoll saw {statistics['nodes']} nodes, and not {shape.nodes}")
    for call in calls:
        counts = statistics["collectives"].get(HABITS.get(call, call), {})
        if not counts.get("handled") or counts["fallback"] or counts["warmup"]:
            sys.exit(f"{call} was left to the host: {counts}")


def summarise(cells: list[Cell]) -> str:
    # Making a communicator is the host's work, so that cell can only be held against the host.
    comparable = [cell for cell in cells if cell.call != "allreduce_new_comm"] or cells
    worst = min(comparable, key=Cell.speedup)
    mean = geometric_mean(cell.speedup() for cell in cells)
    return (
        f"{mean:.2f}x the fastest library in each cell, "
        f"{geometric_mean(cell.speedup(HOST) for cell in cells):.2f}x the host; "
        f"worst {worst.speedup():.2f}x ({worst.call} {worst.size})"
    )


def parse_shape(text: str) -> Shape:
    parts = re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", text)
    if parts is None or text == "1x1":
        raise argparse.ArgumentTypeError("expected nodes x ranks per node, such as 2x4")
    return Shape(int(parts[1]), int(parts[2]))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    add = parser.add_argument
    add("--shape", type=parse_shape, default="1x2", help="nodes x ranks per node [1x2]")
    add("--habits", action="store_true", help="the calls as applications make them")
    add("--threads", action="store_true", help="under MPI_THREAD_MULTIPLE")
    add("--calls", nargs="+", choices=[*PLAIN_CALLS, *HABITS], metavar="CALL", help="only these")
    add("--sizes", nargs="+", type=int, metavar="BYTES", help="[five drawn from 8 B to 4 MiB]")
    add("--seed", type=int, help="for the drawn sizes")
    add("--rounds", type=int, default=7, choices=range(1, 1000), metavar="N", help="[7]")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a variable for OpenHcoll")
    add("--prefix", type=Path, default=libraries.TOP / "build", help="OpenHcoll's tree [build]")
    add("--peers", type=Path, default=libraries.TOP / "build-peers", help="for the other MPIs")
    add("--no-install", action="store_true", help="use only those that are there")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    shape, peers = arguments.shape, arguments.peers.resolve()
    if "TEST_NODES" not in os.environ:
        if not arguments.no_install and not shutil.which("micromamba"):
            sys.exit(
                "The other MPIs are installed with micromamba. --no-install does without them."
            )
        if not arguments.no_install:
            libraries.install(peers)
        if shape.nodes > 1:
            on_nodes = [libraries.NODES, "--make", str(shape.nodes), sys.executable, *sys.argv]
            os.execv(libraries.NODES, on_nodes)
    libraries.keep_traffic_local(shape)
    calls = arguments.calls or (list(HABITS) if arguments.habits else PLAIN_CALLS)
    draw = random.Random(arguments.seed)
    sizes = arguments.sizes or [int(2 ** draw.uniform(*band)) for band in pairwise(SIZE_BANDS)]

    cells = []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        libraries.build_timers(peers, work)
        commands = libraries.rivals(peers, work, shape)
        *launcher, timer = commands[HOST]
        variables = [*arguments.set, f"HCOLL_STATS={work}/statistics.json"]
        hcoll_run = str(arguments.prefix.resolve() / "bin/hcoll-run")
        commands[OURS] = [*launcher, "env", *variables, hcoll_run, timer]
        with ExitStack() as running:
            jobs = []
            for name, command in commands.items():
                threads = "multiple" if arguments.threads else "single"
                jobs.append(Job(name, [*command, threads], work, shape.ranks))
                running.callback(jobs[-1].stop)
                jobs[-1].time("barrier", 0)
            print(f"{'Microseconds':29}{''.join(f'{name:>10}' for name in commands)}  Speed-up")
            for call in calls:
                for size in [0] if call == "barrier" else sizes:
                    cell = time_cell(jobs, call, size // 8 * 8, arguments.rounds)
                    times = "".join(f"{cell.microseconds(name):10.2f}" for name in commands)
                    print(f"{call:20}{cell.size:9}{times}{cell.speedup():9.2f}x", flush=True)
                    cells.append(cell)
        check_calls_were_ours(work / "statistics.json", calls, shape)
    print(summarise(cells))


if __name__ == "__main__":
    main()
