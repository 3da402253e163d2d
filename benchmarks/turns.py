"""Times several MPI jobs on the same cores, which they get in short turns.

The speed of a shared machine drifts by a tenth within seconds. Jobs that run one after another
would each see another machine, whereas jobs that take turns all see the same one.
"""

import os
import select
import signal
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

SECONDS_PER_TURN = 0.05
MOST_SECONDS = 600
# Each rank names itself, and stops until its first turn.
STOP_AT_START = ["sh", "-c", 'echo $$ >> ranks; kill -STOP $$; exec "$@"', "rank"]


def is_stopped(process: str) -> bool:
    return "T (stopped)" in Path(f"/proc/{process}/status").read_text()


class Job:
    """Its seconds are those of its turns, from the start of its ranks to their end."""

    def __init__(self, mpirun: list[str], command: list[str], ranks: int, folder: Path) -> None:
        self.seconds = 0.0
        self.output = folder / "output"
        names = folder / "ranks"
        names.write_text("")
        with self.output.open("w") as output:
            self.launcher = subprocess.Popen(
                [*mpirun, *STOP_AT_START, *command],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
            )
        while sum(map(is_stopped, names.read_text().split())) < ranks:
            if self.launcher.poll() is not None:
                raise subprocess.CalledProcessError(self.launcher.returncode, self.launcher.args)
            time.sleep(0.01)
        self.running = [os.pidfd_open(int(name)) for name in names.read_text().split()]

    def signal_ranks(self, number: signal.Signals) -> None:
        for rank in self.running:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(rank, number)

    def take_turn(self) -> None:
        start = time.monotonic()
        self.signal_ranks(signal.SIGCONT)
        ended = select.select(self.running, [], [], SECONDS_PER_TURN)[0]
        self.signal_ranks(signal.SIGSTOP)
        self.seconds += time.monotonic() - start
        for rank in ended:
            self.running.remove(rank)
            os.close(rank)
        if self.seconds > MOST_SECONDS:
            raise subprocess.TimeoutExpired(self.launcher.args, MOST_SECONDS)


def run_in_turns(starting: Iterable[Job]) -> list[Job]:
    jobs: list[Job] = []
    try:
        jobs.extend(starting)
        while any(job.running for job in jobs):
            for job in jobs:
                if job.running:
                    job.take_turn()
    finally:
        for job in jobs:
            job.signal_ranks(signal.SIGKILL)
    for job in jobs:
        if job.launcher.wait() != 0:
            raise subprocess.CalledProcessError(job.launcher.returncode, job.launcher.args)
    return jobs
