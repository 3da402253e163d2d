# rattler-build build --recipe packaging/conda --channel conda-forge --output-dir DIR
package:
  name: openhcoll
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  script:
    - cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX -DOPENHCOLL_MPI_WRAPPERS=$PREFIX/bin/mpicc
    - cmake --build build -j $CPU_COUNT
    - cmake --install build

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - cmake >=3.22
    - ninja
    - pkg-config
  host:
    - ${{ mpi }}
    - cli11
    - libhwloc
    - libnuma
    - libxml2-devel  # which hwloc.pc requires
    - nlohmann_json
    - tomlplusplus
    - ucx >=1.13
  run:
    - ucx >=1.13

tests:
  - script:
      - hcoll-info --version --adapters
      - UCX_NET_DEVICES=lo mpiexec -n 2 hcoll-check

about:
  summary: Hierarchical MPI collectives over shared memory and UCX
  license: BSD-3-Clause
  license_file: LICENSE
