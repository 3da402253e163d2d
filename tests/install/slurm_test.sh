#!/usr/bin/env bash
# The module hooks the jobs of a real Slurm, from srun and from an mpirun inside an allocation.
# shellcheck source=tests/install/site_support.sh
source "$(dirname "$0")/site_support.sh"
PATH=$PATH:/usr/sbin
for command in slurmd slurmctld srun munged; do skip_without $command; done

chmod 755 "$scratch"
mkdir -p slurm/node{0,1}
export SLURM_CONF=$scratch/slurm/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=test
SlurmctldHost=node0
SlurmUser=root
AuthInfo=socket=$scratch/slurm/munge
StateSaveLocation=$scratch/slurm
SlurmctldPidFile=$scratch/slurm/controller.pid
SlurmdPidFile=$scratch/slurm/%n.pid
SlurmdSpoolDir=$scratch/slurm/%n
TmpFS=$scratch/slurm/%n
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=node[0-1] CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
echo CgroupPlugin=cgroup/v1 > slurm/cgroup.conf  # which, unlike v2, needs no systemd
mungekey --create --keyfile slurm/key

daemons=()
# start NODE COMMAND...: as at boot, without the user's environment.
start() {
  nsenter --target "$(< "$TEST_NODES/$1")" --net --uts --ipc --mount \
    env -i "PATH=$PATH" "SLURM_CONF=$SLURM_CONF" "${@:2}" &>> "$scratch/slurm/log" &
  daemons+=($!)
}
trap 'kill "${daemons[@]}"; wait; rm -rf "$scratch"' EXIT
start node0 munged --foreground --force --socket "$scratch/slurm/munge" --key-file "$scratch/slurm/key" \
  --pid-file "$scratch/slurm/munge.pid" --seed-file "$scratch/slurm/seed"
for _ in {1..100}; do [[ -S slurm/munge ]] || sleep 0.1; done
start node0 slurmctld -D
for node in node0 node1; do start $node slurmd -D; done
timeout 60 srun -N 2 true || fail "Slurm has not started:" "$(cat slurm/log)"

srun=(srun -N 2 -n 4 --mpi=pmix)
expect_taken "${srun[@]}" ./solver_openmpi
expect_in "$(ls statistics)" '^[0-9]+-solver_openmpi-[0-9a-f]+\.json$'
expect_left_alone "${srun[@]}" ./exempt_openmpi
expect_taken salloc -N 2 -n 4 mpirun.openmpi --bind-to none ./solver_openmpi
expect_taken salloc -N 2 -n 2 mpirun.mpich ./solver_mpich

output=$(timeout 120 "${srun[@]}" "$tree/bin/hcoll-check" < /dev/null) || fail "$output"
expect_in "$output" "^ok +site +the site's module hooks every rank"
