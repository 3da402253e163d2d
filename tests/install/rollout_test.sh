#!/usr/bin/env bash
# The module hooks every job of Open MPI and Hydra, over a remote shell that forwards no variable.
# shellcheck source=tests/install/site_support.sh
source "$(dirname "$0")/site_support.sh"
export TEST_NODES_CLEAR_ENVIRONMENT=1
shell=$source_tree/scripts/nodes

open_mpi=(mpirun.openmpi --mca plm_rsh_agent "$shell" -H "node0:2,node1:2" --bind-to none -x UCX_NET_DEVICES)
expect_taken "${open_mpi[@]}" ./solver_openmpi
expect_in "$("$tree/bin/hcoll-stats" statistics)" '^solver_openmpi +[0-9.]+ +1 +0 +[1-9]'
expect_left_alone "${open_mpi[@]}" ./exempt_openmpi
expect_left_alone "${open_mpi[@]}" --mca coll_hcoll_enable 0 ./solver_openmpi
expect_left_alone env HCOLL_ENABLE=0 "${open_mpi[@]}" -x HCOLL_ENABLE ./solver_openmpi
# A user who asks for OpenHcoll gets it.
expect_taken "${open_mpi[@]}" --mca coll_hcoll_enable 0 "$tree/bin/hcoll-run" ./exempt_openmpi

output=$(timeout 120 "${open_mpi[@]}" "$tree/bin/hcoll-check" < /dev/null) || fail "$output"
expect_in "$output" "^ok +site +the site's module hooks every rank"
expect_in "$output" '^Verdict: OpenHcoll works here'

hydra=(mpirun.mpich -launcher ssh -launcher-exec "$shell" -hosts "node0,node1" -n 2)
expect_taken "${hydra[@]}" ./solver_mpich
expect_left_alone "${hydra[@]}" ./exempt_mpich
expect_left_alone "${hydra[@]}" -genvlist UCX_NET_DEVICES ./solver_mpich

echo 'leave_alone = "oops' >> "$tree/etc/openhcoll.toml"
run_job "${open_mpi[@]}" ./solver_openmpi
expect_in "$output" 'openhcoll.toml:5: not TOML.*the whole job runs without OpenHcoll'
