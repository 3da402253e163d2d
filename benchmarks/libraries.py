"""The MPI libraries of the comparison: how each is installed, linked with and launched."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
NODES = str(TOP / "scripts/nodes")

# Debian's Open MPI and MPICH take part too.
CONDA_PACKAGES = {
    "ompi5": ["openmpi=5", "ucc", "ucx"],
    "mpich5": ["mpich=5"],
    "mvapich": ["mvapich"],
    "impi": ["impi_rt"],
}
HOST = "ompi4"


@dataclass(frozen=True)
class Shape:
    nodes: int
    ranks_per_node: int

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_per_node

    @property
    def shares_cores(self) -> bool:
        return self.ranks > len(os.sched_getaffinity(0))

    def hosts(self) -> str:
        return ",".join(f"node{i}:{self.ranks_per_node}" for i in range(self.nodes))


def keep_traffic_local(shape: Shape) -> None:
    link = "eth0" if shape.nodes > 1 else "lo"
    os.environ.update(
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_btl="self,vader,tcp",
        OMPI_MCA_btl_tcp_if_include=link,
        OMPI_MCA_oob_tcp_if_include=link,
        UCX_NET_DEVICES=link,
        FI_TCP_IFACE=link,
    )


def install(peers: Path) -> None:
    for name, packages in CONDA_PACKAGES.items():
        if not (peers / name).exists():
            command = ["micromamba", "create", "-qy", "-p", str(peers / name), "-c", "conda-forge"]
            subprocess.run([*command, *packages], check=True)


def build_timers(peers: Path, folder: Path) -> None:
    compilers = {HOST: ["mpicc.openmpi"], "mpich4": ["mpicc.mpich"]}
    for name in CONDA_PACKAGES:
        # Intel's package has no headers, and shares MPICH's ABI.
        include = peers / ("mpich5" if name == "impi" else name) / "include"
        lib = peers / name / "lib"
        if lib.exists():
            linking = [f"-L{lib}", f"-Wl,-rpath,{lib},--no-as-needed", "-lmpi"]
            compilers[name] = ["gcc", f"-I{include}", *linking]
    sources = [str(TOP / "benchmarks" / name) for name in ("calls.c", "timer.c")]
    for name, compiler in compilers.items():
        subprocess.run([*compiler, "-O2", *sources, "-o", str(folder / name)], check=True)


def binding(shape: Shape) -> list[str]:
    """Puts rank r on the r-th core, in the same way under every launcher."""
    if shape.shares_cores:
        return []
    cores = " ".join(map(str, sorted(os.sched_getaffinity(0))))
    rank = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"
    return ["bash", "-c", f'cores=({cores}); exec taskset -c ${{cores[{rank}]}} "$@"', "bind"]


def open_mpi(mpirun: str | Path, shape: Shape, **parameters: str) -> list[str]:
    command = [str(mpirun), "--oversubscribe", "--bind-to", "none", "-n", str(shape.ranks)]
    parameters["mpi_yield_when_idle"] = str(int(shape.shares_cores))
    if shape.nodes > 1:
        command += ["-H", shape.hosts()]
        parameters |= {"plm_rsh_agent": NODES, "plm_rsh_no_tree_spawn": "1"}
    for name, value in parameters.items():
        command += ["--mca", name, value]
    return command + binding(shape)


def hydra(mpiexec: str | Path, shape: Shape, **variables: str) -> list[str]:
    command = ["env", *(f"{name}={value}" for name, value in variables.items()), str(mpiexec)]
    if shape.nodes > 1:
        command += ["-launcher", "ssh", "-launcher-exec", NODES, "-hosts", shape.hosts()]
    return [*command, "-n", str(shape.ranks), *binding(shape)]


def rivals(peers: Path, timers: Path, shape: Shape) -> dict[str, list[str]]:
    """The command line of each library that is installed and suits the shape."""
    found: dict[str, list[str]] = {}

    def add(name: str, timer: str, launcher: list[str]) -> None:
        if (timers / timer).exists():
            found[name] = [*launcher, str(timers / timer)]

    add(HOST, HOST, open_mpi("mpirun.openmpi", shape))
    mpirun = peers / "ompi5/bin/mpirun"
    add("ompi5", "ompi5", open_mpi(mpirun, shape, coll="^han"))
    over_ucx = {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any"}
    with_ucc = {"coll_ucc_enable": "1", "coll_ucc_priority": "100"}
    add("ucc", "ompi5", open_mpi(mpirun, shape, **over_ucx, **with_ucc))
    if shape.nodes > 1 and shape.ranks_per_node > 1:
        add("han", "ompi5", open_mpi(mpirun, shape, coll_han_priority="100"))
    # These spin as they wait, and so take milliseconds for a call once ranks share a core.
    if not shape.shares_cores:
        add("mpich4", "mpich4", hydra("mpirun.mpich", shape))
        for name in ("mpich5", "mvapich"):
            add(name, name, hydra(peers / name / "bin/mpiexec", shape, MPIR_CVAR_CH4_NETMOD="ucx"))
    if shape.nodes == 1:
        root = peers / "impi"
        variables = {"I_MPI_ROOT": str(root), "I_MPI_FABRICS": "shm", "I_MPI_PIN": "0"}
        variables["PATH"] = f"{root}/bin:{os.environ['PATH']}"
        if shape.shares_cores:
            variables |= {"I_MPI_THREAD_YIELD": "2", "I_MPI_SPIN_COUNT": "1"}
        add("impi", "impi", hydra(root / "bin/mpiexec", shape, **variables))
    return found
