#!/bin/bash
# Usage: ci/slurm/cluster.sh COMMAND...
# Runs a command, as root, beside a one-node Slurm of its own. The cluster lives in new namespaces: it has
# only a loopback interface, touches no Slurm or MUNGE that the machine may have, and ends with the command.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

if [ -z "${CLUSTER_STATE:-}" ]; then
    if ! unshare --net --uts --pid --fork true; then
        echo "The test cluster needs root, and leave to make namespaces." >&2
        exit 125
    fi
    CLUSTER_STATE=$(mktemp -d)
    trap 'rm -rf "$CLUSTER_STATE"' EXIT
    export CLUSTER_STATE
    unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
    exit
fi

state=$CLUSTER_STATE
chmod 755 "$state"
hostname localhost
ip link set lo up
# Slurm resolves names with AI_ADDRCONFIG, for which 127.0.0.1 alone does not count as having IPv4.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=gilroy
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket,cred_expire=5
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=localhost Default=YES
CONF
# Nothing here uses cgroups, but the plugin for version 2 would want systemd.
echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf"

mungekey --create --keyfile="$state/munge.key"
munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" --pid-file="$state/munged.pid" \
    --seed-file="$state/munged.seed" --log-file="$state/munged.log"
slurmctld -D >"$state/slurmctld.log" 2>&1 &
slurmd -D >"$state/slurmd.log" 2>&1 &

for _ in $(seq 60); do
    if [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 1
done
tail -n 20 "$state"/*.log >&2
echo "Slurm did not start." >&2
exit 125
