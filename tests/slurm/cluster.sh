#!/bin/bash
# Runs a command beside a one-node Slurm of its own. It needs Linux, root, and Debian's
# slurmctld, slurmd, slurm-client, munge and iproute2.
#
# The cluster has its own config, key and state, and its own mount, process and network
# (loopback alone) namespaces. So it cannot touch a Slurm that the machine has, and it ends with
# the command.
set -euo pipefail

if [ $$ != 1 ]; then
    for program in slurmctld slurmd sbatch munged ip; do
        command -v $program > /dev/null || { echo "$0 needs $program: see its header" >&2; exit 1; }
    done
    exec unshare --mount --propagation private --net --uts --pid --fork --mount-proc --kill-child \
        bash "$0" "$@"
fi

unset "${!SLURM_@}" "${!SBATCH_@}"
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo takes IPv4 to be off
hostname localhost
state=$(mktemp -d)
trap 'kill -KILL $(jobs -p); rm -rf "$state"' EXIT
chmod 755 "$state"

export IRTSTUDY_TEST_CLUSTER=1

# Snakemake hides SLURM_CONF from srun, so the config must seem to be at its default path.
mkdir "$state/etc"
mount --bind "$state/etc" /etc/slurm
cat > "$state/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=test Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF

(umask 077; head -c 128 /dev/urandom > "$state/munge.key")
munged --foreground --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" &> "$state/munged.log" &
sleep 0.5
slurmctld -D &> "$state/slurmctld.log" &
slurmd -D &> "$state/slurmd.log" &

until [ "$(sinfo --noheader --format=%t 2> /dev/null)" = idle ]; do
    ((SECONDS < 40)) || { tail "$state"/*.log >&2; exit 1; }
    sleep 0.5
done
"$@"
