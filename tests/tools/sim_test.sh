#!/bin/bash
# hcoll-sim as a user runs it, on small platforms.
# Usage: sim_test.sh HCOLL_SIM
sim=$1
# shellcheck source=tests/tools/support.sh
source "$(dirname "$0")/support.sh"

holds() { jq --exit-status "$1" out.json > /dev/null || fail "$command: false of the JSON: $1"; }

# Every collective and contender, on uneven nodes.
run 0 "$sim" --nodes 3 --ranks-per-node 4 --ranks 10 -s 8,40K --json out.json \
  -c barrier,bcast,reduce,allreduce,gather,scatter,allgather,alltoall,alltoallv,alltoallv_sparse \
  -c reduce_scatter,reduce_scatter_block --contenders ours,ompi,mpich,mvapich2,impi
says "Simulation of 10 ranks on 3 nodes"
says "[115/115] reduce_scatter_block of 40K, impi: "
says "in each of 23 cells: geometric mean"
says "x, median "
holds 'length == 23 and all(.us | keys == ["impi", "mpich", "mvapich2", "ompi", "ours"])'
holds 'all(.us | .ours > 0 and .ompi > 0 and .mpich > 0)'
holds '.[17] | .kind == "alltoallv_sparse" and .messages_between_nodes < 10 * 6'
holds '.[1] | .kind == "bcast" and .bytes == 8'
holds '.[1] | .messages_between_nodes == 2 and .bytes_between_nodes == 16'

# The best single algorithm is at least as fast as one that a selector picks.
run 0 "$sim" --nodes 2 --ranks-per-node 2 -c allreduce,alltoallv_sparse -s 8 --json out.json
says "The best single algorithms:"
holds 'all(.us.best > 0 and .us.best <= .us.mpich and has("best_algorithm"))'

# An eager message costs everyone two links' latency and its bytes, of which SimGrid adds 16, and a
# post and a copy at each end: 10 + 1 + 2 * (3 + 0.984) us.
pair=(--nodes 2 --ranks-per-node 1 -c bcast --quiet --json out.json)
slow=(--latency 5 --bandwidth 1 --post-time 3 --copy-bandwidth 1 --root 0 --contenders "ours,mpich")
run 0 "$sim" "${pair[@]}" "${slow[@]}" -s 984
says "Every result was right"
omits "[1/2]"
holds '.[0].us | .ours > 18.95 and .ours < 19 and .ours == .mpich'

# A longer one is not copied, but has a handshake: 30 + 1 + 2 * 3 us.
run 0 "$sim" "${pair[@]}" "${slow[@]}" -s 984 --eager-limit 512 --same-start
holds '.[0].us | .ours > 36.95 and .ours < 37.1 and .ours == .mpich'

# Everyone pays for a sum, here 1,000 us, and for a copy of its own block.
run 0 "$sim" --nodes 2 --ranks-per-node 1 -c reduce -s 1000 --reduce-bandwidth 0.001 \
  --contenders ours,mpich --json out.json
holds '.[0].us | all(. > 1000 and . < 1010)'
run 0 "$sim" --nodes 1 --ranks-per-node 1 -c gather -s 8 --copy-bandwidth 0.001 \
  --contenders ours,ompi --json out.json
holds '.[0].us | all(. >= 8)'

# Seven readers of 100,000 B share a node's memory.
run 0 "$sim" --nodes 1 --ranks-per-node 8 -c bcast -s 100000 --memory-bandwidth 1 \
  --contenders ours,mpich --json out.json
holds '.[0].us | all(. >= 700)'

run 0 "$sim" --nodes 4 --ranks-per-node 4 -c barrier --late 1000 --contenders ours --json out.json
holds '.[0].us.ours | . > 500 and . < 1010'

# On scattered nodes, the switch level at least halves the bytes on the top links.
scattered=(--nodes 32 --ranks-per-node 1 --shuffle 1 --taper 4 -c "bcast,allreduce" -s 1M --root 5
  --contenders ours)
run 0 "$sim" "${scattered[@]}" --no-switch-level --json blind.json
run 0 "$sim" "${scattered[@]}" --json both.json
says "2;8,4;1,2;1,1"
jq --slurp transpose blind.json both.json > out.json
holds 'length == 2 and all(.[0].bytes_between_switches > 2 * .[1].bytes_between_switches)'
holds 'all(.[0].us.ours > .[1].us.ours and .[1].bytes_between_switches > 0)'

run 0 env HCOLL_BCAST_ALG=host "$sim" "${pair[@]}" -s 8 --contenders ours
holds '.[0].messages_between_nodes == 1'

run 0 env HCOLL_BCAST_INTER='pipeline(segment=1K)' "$sim" "${pair[@]}" -s 4K --contenders ours
holds '.[0] | .plan == "flat pipeline(segment=1K)" and .messages_between_nodes == 4'

cat > site.toml << 'END'
version = 1
[machine.elm]
rules = [{ collective = "bcast", alg = "binary" }]
END
run 0 env HCOLL_TUNING_FILE=site.toml "$sim" "${pair[@]}" -s 8 --contenders ours --machine-type elm
holds '.[0].plan | startswith("flat binary")'

# A simulation that is given up has no time, and fails the run if it is ours.
run 1 env HCOLL_ALLTOALL_ALG=linear "$sim" -c alltoall -s 8 --contenders ours --time-limit 1 \
  --json out.json
omits "Every result was right"
holds '.[0] | .us.ours == null and (.failures | has("ours"))'

cat > pair.xml << 'END'
<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>
<platform version='4.1'><zone id='world' routing='Full'>
  <host id='a' speed='1Gf'/> <host id='b' speed='1Gf'/>
  <link id='wire' bandwidth='100GBps' latency='30us'/>
  <route src='a' dst='b'><link_ctn id='wire'/></route>
</zone></platform>
END
run 0 "$sim" "${pair[@]}" -s 8 --platform pair.xml
holds '.[0].us.ours | . > 30.1 and . < 30.3'

# A selector's figure on the reference platform.
run 0 "$sim" --reference -c bcast -s 8 --contenders ours,mvapich2 --json out.json
holds '.[0].us | (.mvapich2 * 10 | round) == 106 and .ours < .mvapich2'
holds '.[0] | keys == ["bytes", "kind", "us"]'

# This model's allgather of short blocks returns without moving any.
run 0 "$sim" --reference -c allgather -s 8 --contenders mvapich2,ours --json out.json
says "allgather of 8, mvapich2: wrong result on 512 of the ranks"
holds '.[0].us | .mvapich2 == null and .ours > 0'

# Nobody has a head start, so a scatter takes what its bytes need on the root's link: 27.7 us.
run 0 "$sim" --nodes 27 --ranks-per-node 13 -c scatter -s 1K --contenders ompi --json out.json
says "from one start"
holds '.[0].us.ompi > 27.7'

# Messages on both sides of SimGrid's eager limit, between the same two ranks.
run 0 "$sim" --nodes 1 --ranks-per-node 17 -c reduce -s 1M --contenders ours \
  --cfg smpi/async-small-thresh:8192
says "Every result was right"

refuses() {
  run 2 "$sim" "${@:2}"
  says "$1"
}
echo '<platform' > broken.xml
refuses "SimGrid cannot load broken.xml" --platform broken.xml
refuses "absent.xml" --platform absent.xml
refuses "has 2 hosts, too few for --nodes 3" --platform pair.xml --nodes 3
refuses "is no fat tree" --fat-tree '2;8'
refuses "has 4 hosts, too few" --fat-tree '1;4;1;1'
refuses "--nodes" --nodes 0
refuses "--reference" --reference --nodes 4
refuses "--ranks: expected 5 to 8" --nodes 2 --ranks-per-node 4 --ranks 9
refuses "--bandwidth" --bandwidth nan
refuses "expected a size" -s huge
refuses "a multiple of 8" -c allreduce -s 12
refuses "choose smaller --sizes" -c bcast -s 1G --nodes 65536
refuses "is not simulated" -c scan
refuses "--contenders" --contenders intel
refuses "cannot write" --json absent/out.json
refuses "--root: expected 0 to 511" --root 512
refuses "--taper" --taper 3
refuses "--taper" --taper 2 --fat-tree '1;32;1;1'
refuses "--eager-limit" --eager-limit huge
refuses "no/such" --cfg no/such:1

# Several runs make one figure. A simulation that has no time has no point.
for nodes in 2 4; do
  run 0 "$sim" --nodes $nodes --ranks-per-node 2 -c bcast,barrier -s 8 --json "on_$nodes.json" \
    --contenders ours,ompi,mpich,mvapich2
done
jq '.[0].us.mpich = null' on_4.json > gap.json
run 0 "$sim" --plot on_2.json gap.json
says ">bcast of 8</text>"
says ">barrier</text>"
says "<title>8 ranks: "
[[ $(grep -o '<circle' <<< "$output" | wc -l) == 15 ]] || fail "$command: not 15 points"
jq 'map(del(.ranks))' on_2.json > reference.json
echo '[]' > empty.json
refuses "run without --reference" --plot reference.json
refuses "hold no time" --plot empty.json
refuses 'cannot plot "pair.xml"' --plot pair.xml
refuses "No such file" --plot absent.json
refuses "--plot excludes --nodes" --plot on_2.json --nodes 2

# A run that is refused leaves earlier results alone.
refuses "is no fat tree" --fat-tree 3 --json out.json
holds 'length == 1'

exit $((failures > 0))
