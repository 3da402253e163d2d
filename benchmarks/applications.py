"""Times Debian's applications with and without OpenHcoll, in alternation, on one node.

The variants of a round take turns of 50 ms, and a speed-up is the median of the ratios within a
round. Each application is also run alone under the advisor, whose prediction stands beside that.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import libraries
import turns

INPUTS = libraries.TOP / "benchmarks/inputs"
CAVITY = Path("/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity")
PYTHON = "/usr/bin/python3"


def prepare_cavity(folder: Path, ranks: int) -> None:
    """OpenFOAM's own example, on a finer mesh and for more steps."""
    shutil.copytree(CAVITY, folder, dirs_exist_ok=True)
    system = folder / "system"
    mesh = system / "blockMeshDict"
    mesh.write_text(mesh.read_text().replace("(20 20 1)", "(48 48 1)"))
    with (system / "controlDict").open("a") as control:
        control.write("deltaT 0.0001; endTime 0.15; writeInterval 1000000;\n")
    (system / "decomposeParDict").write_text(
        "FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }\n"
        f"numberOfSubdomains {ranks}; method simple; coeffs {{ n ({ranks} 1 1); }}\n"
    )
    for tool in ("blockMesh", "decomposePar"):
        subprocess.run([tool], cwd=folder, check=True, stdout=subprocess.DEVNULL)


@dataclass
class Application:
    command: list[str]
    result: str  # the last match of this pattern must be the same in every run
    prepare: Callable[[Path, int], None] | None = None


APPLICATIONS = {
    "espresso": Application(["pw.x", "-in", f"{INPUTS}/silicon.pwi"], r"! +total energy.*"),
    "cp2k": Application(["cp2k.popt", f"{INPUTS}/water.inp"], r"Total FORCE_EVAL.*\.\d{8}"),
    "openfoam": Application(["icoFoam", "-parallel"], r"Courant Number.*", prepare_cavity),
    "petsc": Application([PYTHON, f"{INPUTS}/poisson.py"], r"result .*"),
    "fft": Application([PYTHON, f"{INPUTS}/transform.py"], r"result .*"),
    "lammps": Application(["lmp", "-in", f"{INPUTS}/argon.lmp"], r"\n +2500 .*"),
}


def compare(name: str, arguments: argparse.Namespace, folder: Path) -> float:
    application = APPLICATIONS[name]
    mpirun = ["mpirun.openmpi", "-n", str(arguments.ranks), "--bind-to", "core"]
    commands = arguments.prefix.resolve() / "bin"
    hcoll_run = str(commands / "hcoll-run")
    wrappers: dict[str, list[str]] = {
        "bare": [],
        "ours": ["env", "HCOLL_STATS=../statistics.json", hcoll_run],
        "again": [],
        "heap": ["env", "HCOLL_SHARED_HEAP=1", hcoll_run],
        "recording": [hcoll_run, "--advise"],
    }
    order = ["bare", "ours", *arguments.also]
    for variant in wrappers:
        (folder / variant).mkdir()
        if application.prepare:
            application.prepare(folder / variant, arguments.ranks)

    # This also brings the files into memory.
    advise = [str(commands / "hcoll-advise"), "--json", "../advice.json"]
    for command in ([*wrappers["recording"], *application.command], advise):
        subprocess.check_output([*mpirun, *command], cwd=folder / "recording", timeout=600)

    results = set()
    times: dict[str, list[float]] = {variant: [] for variant in order}
    for _ in range(arguments.rounds):
        order_of_round = random.sample(order, len(order))
        jobs = turns.run_in_turns(
            turns.Job(mpirun, wrappers[one] + application.command, arguments.ranks, folder / one)
            for one in order_of_round
        )
        for variant, job in zip(order_of_round, jobs, strict=True):
            times[variant].append(job.seconds)
            results.add(re.findall(application.result, job.output.read_text())[-1])

    if len(results) != 1:
        sys.exit(f"{name} gave different results: {results}")
    collectives = json.loads((folder / "statistics.json").read_text())["collectives"].values()
    if not any(calls["handled"] for calls in collectives):
        sys.exit(f"OpenHcoll took no call of {name}")
    advice = json.loads((folder / "advice.json").read_text())
    print(
        f"{name}: {median(times['bare']):.1f} s, {advice['collective_share']:.0%} in collectives, "
        f"{advice['waiting_share']:.0%} waiting; predicted {advice['speedup']:.2f}x "
        f"({advice['speedup_low']:.2f} to {advice['speedup_high']:.2f})"
    )
    speedups = {}
    for variant in order[1:]:
        ratios = [bare / own for bare, own in zip(times["bare"], times[variant], strict=True)]
        speedups[variant] = median(ratios)
        print(f"  {variant:10} {median(ratios):.3f}x ({min(ratios):.2f} to {max(ratios):.2f})")
    sys.stdout.flush()
    return speedups["ours"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/compare-applications", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=APPLICATIONS, default=list(APPLICATIONS))
    add(
        "--also",
        nargs="+",
        choices=["heap", "recording", "again"],
        default=[],
        help="further variants; again is the bare MPI once more, which shows the noise",
    )
    add("--ranks", type=int, default=2, help="each gets a core [2]")
    add("--rounds", type=int, default=9, choices=range(1, 1000), metavar="N", help="[9]")
    add("--prefix", type=Path, default=libraries.TOP / "build", help="OpenHcoll's tree [build]")
    arguments = parser.parse_args()
    libraries.keep_traffic_local(libraries.Shape(1, arguments.ranks))
    os.environ.update(
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        WM_PROJECT_DIR="/usr/share/openfoam",
        PYTHONPATH=str(next(Path("/usr/lib/petscdir").glob("*/*-real/lib/python3/dist-packages"))),
    )
    speedups = []
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            speedups.append(compare(name, arguments, Path(folder)))
    print(f"geometric mean: {geometric_mean(speedups):.2f}x")


if __name__ == "__main__":
    main()
