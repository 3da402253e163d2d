# shellcheck shell=bash
# For the tests that switch OpenHcoll on for a site of two test nodes. Sourcing it moves to node0,
# installs the build, and loads the module that hooks every job.
if [[ -z ${TEST_NODES-} ]]; then
  if ! unshare --net --uts --ipc --mount true 2> /dev/null; then
    echo "Skipped: test nodes need root"
    exit 77
  fi
  exec "$(dirname "${BASH_SOURCE[0]}")/../../scripts/nodes" --make 2 "$0" "$@"
fi

# shellcheck source=tests/install/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/support.sh"
for command in modulecmd mpicc.openmpi mpicc.mpich jq; do skip_without $command; done

tree=$scratch/site
cmake --install "$build" --prefix "$tree" > /dev/null
for family in openmpi mpich; do
  mpicc.$family "$source_tree/examples/conjugate_gradient.c" -o solver_$family -lm
  cp solver_$family exempt_$family
done
mkdir "$tree/etc" statistics
cat > "$tree/etc/openhcoll.toml" << END
version = 1
leave_alone = ["exempt_*"]
[defaults]
HCOLL_STATS = "$scratch/statistics/%j-%p-%r.json"
END

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 UCX_NET_DEVICES=eth0
export OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=eth0 OMPI_MCA_oob_tcp_if_include=eth0
export OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1
eval "$(MODULEPATH=$tree/share/modules/modulefiles modulecmd bash load openhcoll-auto)"

# Runs a job, and sets `files` to the number of its statistics files.
run_job() {
  rm -f statistics/*
  output=$(timeout 60 "$@" 2>&1 < /dev/null) || fail "$* has failed:" "$output"
  expect_in "$output" 'Solved for'
  files=$(find statistics -type f | wc -l)
}

expect_taken() {
  run_job "$@"
  ((files == 1)) || fail "$* wrote $files files:" "$output"
  jq -e '.nodes == 2 and .all_ranks.allreduce.handled > 100' statistics/* > /dev/null ||
    fail "$* did not run on OpenHcoll on both nodes:" "$(cat statistics/*)"
  expect_not_in "$output" 'openhcoll:'
}

expect_left_alone() {
  run_job "$@"
  ((files == 0)) || fail "$* ran on OpenHcoll."
  expect_not_in "$output" 'openhcoll:'
}
