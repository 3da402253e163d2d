#!/usr/bin/env bash
# Usage: launch_test.sh BUILD_FOLDER
#
# Tests hcoll-run and hcoll-bench's launcher without MPI, in copies of the built tree.
# shellcheck disable=SC2016  # the programs under test expand these variables
set -euo pipefail

build=$1
shim=libopenhcoll-preload.so
scratch=$(readlink -f "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset LD_PRELOAD LD_LIBRARY_PATH HCOLL_ENABLE "${!PMI@}" "${!OMPI_@}" "${!MPI_@}" "${!SLURM_@}"
export LC_ALL=C ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0
failures=0

# expect STATUS PATTERN COMMAND...: its exit status, and a glob for all of its output.
expect() {
  local wanted=$1 pattern=$2 output status=0
  shift 2
  output=$("$@" 2>&1) || status=$?
  # shellcheck disable=SC2053
  if ((status != wanted)) || [[ $output != $pattern ]]; then
    printf 'Line %s: expected %s and: %s\n  got %s and: %s\n' \
      "${BASH_LINENO[0]}" "$wanted" "$pattern" "$status" "$output"
    failures=$((failures + 1))
  fi
}

script() {
  printf '%s\n' "${@:2}" > "$1"
  chmod +x "$1"
}

mkdir -p tree/bin tree/lib/openhcoll tree/libexec/openhcoll
cp "$build/bin/hcoll-run" "$build/bin/hcoll-bench" tree/bin
cp "$build/lib/openhcoll/$shim" tree/lib/openhcoll
run=tree/bin/hcoll-run
preloaded=$scratch/tree/lib/openhcoll/$shim

# Its own options.
expect 0 'Usage: *' $run --help
expect 0 '' env PMI_RANK=1 $run --help
expect 0 'hcoll-run (OpenHcoll) [0-9]*' $run --version
expect 2 'hcoll-run: no program to run*' $run
expect 2 'hcoll-run: no program to run*' $run --
expect 2 'hcoll-run: unknown option -n *' $run -n 2 true
expect 2 'hcoll-run: --adapter takes *' $run --adapter
expect 2 'hcoll-run: --adapter takes *' $run --adapter=mpich true
expect 0 pmpi env HCOLL_ADAPTER=ompi $run --adapter pmpi printenv HCOLL_ADAPTER
expect 0 ompi $run --adapter=ompi -- printenv HCOLL_ADAPTER

# Programs without MPI.
script arguments '#!/bin/sh' 'printf "<%s>" "$@"' 'exit 7'
script ./-dashed 'echo no first line'
expect 7 '<--help><><a b><-->' $run ./arguments --help '' 'a b' --
expect 0 'no first line' env PATH="$scratch:$PATH" $run -- -dashed
expect 0 "*$preloaded" $run grep -m1 $shim /proc/self/maps
expect 0 'child' $run sh -c 'echo child | cat'

# Programs that cannot be run.
touch plain
script orphan '#!/no/such/shell'
expect 127 'hcoll-run: no-such-program: not found in PATH' env PATH=/usr/bin $run no-such-program
expect 127 'hcoll-run: ./missing: no such file' $run ./missing
expect 127 '*did you mean ./arguments[?]' env PATH=/usr/bin $run arguments
expect 127 '*./orphan: its interpreter was not found' $run ./orphan
expect 126 '*./plain: Permission denied' $run ./plain
expect 126 '*./tree: Is a directory' $run ./tree

# The environment.
expect 0 1 $run printenv HCOLL_ENABLE
expect 0 off env HCOLL_ENABLE=off $run printenv HCOLL_ENABLE
expect 0 auto $run --auto printenv HCOLL_ENABLE
expect 0 1 $run --auto $run $run --auto printenv HCOLL_ENABLE
expect 0 hcoll-recording.json $run --advise printenv HCOLL_RECORD
expect 0 "$preloaded" $run $run printenv LD_PRELOAD
expect 0 "$preloaded:libm.so.6" env LD_PRELOAD=libm.so.6 $run printenv LD_PRELOAD

expect 0 'verify_asan_link_order=0:x=1' env ASAN_OPTIONS=x=1 $run $run printenv ASAN_OPTIONS

# The shim enters every child, also in a container with a C library as old as glibc 2.28.
newest=$(objdump -T "$preloaded" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1)
expect 0 GLIBC_2.28 sh -c "printf '%s\n' $newest GLIBC_2.28 | sort -V | tail -n 1"

# Links, and trees that have moved.
ln -s $run link
expect 0 "$preloaded" ./link printenv LD_PRELOAD
mv tree 'a b'
expect 0 "*/a b/lib/openhcoll/$shim" 'a b/bin/hcoll-run' grep -m1 $shim /proc/self/maps
expect 0 "$scratch/a b/lib/openhcoll:/old" \
  env LD_LIBRARY_PATH=/old 'a b/bin/hcoll-run' 'a b/bin/hcoll-run' printenv LD_LIBRARY_PATH
mv 'a b' a:b
expect 125 '*no path with a colon*' a:b/bin/hcoll-run true
mv a:b tree

# Choosing the build for the launcher's MPI.
bench=tree/bin/hcoll-bench
builds=tree/libexec/openhcoll/hcoll-bench
expect 125 'hcoll-bench: no build for any MPI in *' $bench
script $builds-mpich '#!/bin/sh' 'echo mpich "$@" "$HCOLL_ENABLE" "$LD_PRELOAD"'
expect 0 "mpich -s 8 1 $preloaded" $run $bench -s 8
expect 0 'mpich *' env PMIX_RANK=0 SLURM_PROCID=0 $bench
expect 125 '*mpirun of openmpi*hcoll-bench-openmpi is missing*' env OMPI_COMM_WORLD_RANK=0 $bench
script $builds-openmpi '#!/bin/sh' 'echo openmpi'
expect 0 openmpi $bench
expect 0 openmpi env PMIX_RANK=0 SLURM_PROCID=0 $bench
expect 0 openmpi env OMPI_COMM_WORLD_RANK=0 PMI_RANK=0 $bench
expect 0 'mpich *' env PMI_RANK=0 PMIX_RANK=0 $bench

# A launcher of another MPI of the family, with and without its library.
mkdir -p other/bin other/lib
cp /bin/sh other/bin/hydra_pmi_proxy
under_other=(other/bin/hydra_pmi_proxy -c "PMI_RANK=0 $bench; exit")
expect 125 "*cannot find the library of the MPI that $scratch/other/bin/hydra_pmi_proxy*" "${under_other[@]}"
cp "$preloaded" other/lib/libmpi.so.12
expect 0 "mpich 1 $preloaded:$scratch/other/lib/libmpi.so.12" "${under_other[@]}"

rm "$preloaded"
expect 125 "hcoll-run: cannot read $preloaded: No such file or directory" $run true

((failures == 0))
