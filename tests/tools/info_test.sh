#!/bin/bash
# hcoll-info as a user runs it, outside mpirun.
# Usage: info_test.sh HCOLL_INFO DOCS_FOLDER
info=$1
docs=$2
# shellcheck source=tests/tools/support.sh
source "$(dirname "$0")/support.sh"

# The reference page is current. To renew it: hcoll-info --markdown > docs/options.md
run 0 diff "$docs/options.md" <("$info" --markdown)

run 0 "$info"
for part in "OpenHcoll " "Adapters: " "HCOLL_SHM_SLOTS=auto" "This machine"; do says "$part"; done

run 0 env HCOLL_SPINS=7 HCOLL_SHM_SLOTS=1 HCOLL_ENABLE_IBCAST=no HCOLL_VIRTUAL_NODES=0,1,0 \
  "$info" --options
says "HCOLL_SPINS=7  (set)"
says "HCOLL_ENABLE_IBCAST=no  (set)"
says "HCOLL_SHM_SLOTS=auto"
says 'hcoll-info: HCOLL_SHM_SLOTS="1" is ignored'
omits 'HCOLL_VIRTUAL_NODES="0,1,0" is ignored'
omits "Adapters"

run 0 "$info" --algorithms
for part in "allgather, allgatherv" "neighbor_exchange" "cost: " "radix=" "an even number of ranks"; do
  says "$part"
done

run 0 env HCOLL_ALLREDUCE_INTER=ring,linear "$info" --explain MPI_Iallreduce --bytes 1k --nodes 3 \
  --ranks-per-node 4 --non-commutative
says "iallreduce of 1024 B; ranks: 12"
says "inter allreduce: linear"
says "not ring (HCOLL_ALLREDUCE_INTER), which needs a commutative op"
says "by built-in:"

run 0 env HCOLL_SCAN_ALG=two_level "$info" --explain scan --nodes 2 --round-robin
says "composition: flat"
says "not two_level (HCOLL_SCAN_ALG), which needs consecutive ranks"

run 0 env HCOLL_ENABLE_BCAST_INIT=0 "$info" --explain bcast_init
says "left to the host MPI"

run 2 "$info" --explain broadcast
says "expected barrier, bcast"
run 2 "$info" --explain bcast --bytes lots
says "expected a size"
run 2 "$info" --explain bcast --nodes 2 --ranks 9
says "expected 3 to 4"
run 2 "$info" --explain bcast --nodes 0
run 2 "$info" --nodes 2

# The manual's example is a valid file, and its rules are found by their line.
# shellcheck disable=SC2016
sed -n '/^```toml$/,/^```$/{/^```/!p}' "$docs/algorithms.md" > site.toml
xeon="Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz / mlx5_0"
run 0 "$info" --check-tuning-file site.toml --machine-type "$xeon"
says "has a section"
run 0 env HCOLL_TUNING_FILE=site.toml "$info" --explain allreduce --nodes 4 --machine-type "$xeon"
says "by site.toml:5"
run 0 env HCOLL_TUNING_FILE=site.toml "$info" --explain barrier --nodes 4 --shared-cores
says "by site.toml:13"
run 0 "$info" --explain bcast --nodes 4 --ranks-per-node 1 --bytes 32K --tcp
says "binomial"
run 0 "$info" --explain bcast --nodes 8 --ranks-per-node 1 --bytes 4M
says "circulant"
run 0 "$info" --explain bcast --nodes 8 --ranks-per-node 1 --bytes 4M --switches
says "knomial_split"

# The machine type that --topology prints chooses the section.
sed "s|$xeon|$("$info" --topology | sed -n 's/^ *type: *//p')|" site.toml > mine.toml
run 0 env HCOLL_TUNING_FILE=mine.toml "$info" --explain allreduce --nodes 4
says "by mine.toml:5"

sed 's/"bruck"/"brook"/' site.toml > bad.toml
run 1 "$info" --check-tuning-file bad.toml
says 'bad.toml:12: "brook" is no algorithm'
run 1 "$info" --check-tuning-file missing.toml

HCOLL_BCAST_INTER="chain(fanout=3):0-1K" "$info" --rules > all.toml
run 0 env HCOLL_TUNING_FILE=all.toml "$info" --explain bcast --nodes 5
says "fanout=3"
omits "built-in"

exit $((failures > 0))
