"""For `spack repo add packaging/spack`, and then `spack dev-build openhcoll@0.1.0`."""

from spack.package import CMakePackage, conflicts, depends_on, license, variant, version


class Openhcoll(CMakePackage):  # type: ignore[misc]
    """Hierarchical MPI collectives over shared memory and UCX, for unmodified programs."""

    has_code = False  # it is built from the checkout that holds this file

    license("BSD-3-Clause")
    version("0.1.0")

    variant("simulator", default=False, description="Build hcoll-sim")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("tomlplusplus", type="build")
    depends_on("hwloc@2.1:")
    depends_on("mpi@3:")
    depends_on("numactl")
    depends_on("ucx@1.13:")
    depends_on("simgrid@3.32", when="+simulator")

    conflicts("%gcc@:11", msg="OpenHcoll needs C++20 coroutines and ranges")

    def cmake_args(self) -> list[str]:
        return [self.define("OPENHCOLL_MPI_WRAPPERS", self.spec["mpi"].mpicc)]
