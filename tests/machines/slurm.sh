#!/usr/bin/env bash
# Runs the srun line of docs/machines.md under Debian's Slurm, with four nodes on this machine. They
# live in namespaces of their own, with no network and no effect on an installed Slurm. It needs
# root, and the finished build/ of tools/test.sh.
set -euo pipefail
# shellcheck source=tests/machines/job.sh
source "$(dirname "$(readlink -f "$0")")/job.sh"
trap 'rm -rf "$work"' EXIT
if [[ ${1:-} != --inside ]]; then
  install_packages <(printf '%s\n' iproute2 munge slurmctld slurmd slurm-client libpmix-dev)
  # When the first process of a PID namespace ends, all the daemons end with it.
  timeout -k 5 200 unshare --net --uts --mount-proc --pid --kill-child "$root/tests/machines/slurm.sh" --inside
  exit
fi

write_job
hostname localhost
ip link set lo up
# Slurm's address lookups fail on a machine that has only a loopback address.
ip tuntap add dev idle mode tap
ip address add 10.77.1.1/24 dev idle
ip link set idle up
mount -t tmpfs none /run
mount -t tmpfs none /mnt
mkdir /run/munge /mnt/state /mnt/run /mnt/{spool,tmp}-node{1..4}
mungekey --keyfile=/mnt/key
munged --force --key-file=/mnt/key --log-file=/mnt/munge.log --seed-file=/mnt/seed

export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=/mnt/state
SlurmdSpoolDir=/mnt/spool-%n
TmpFS=/mnt/tmp-%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmdLogFile=$work/%n.log
SlurmctldLogFile=$work/controller.log
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
NodeName=node[1-4] NodeHostname=localhost Port=[17001-17004] CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
END
slurmctld
for node in node{1..4}; do slurmd -N "$node"; done

{
  echo '#!/bin/sh'
  grep -E '^(#SBATCH|srun) ' "$root/docs/machines.md" | sed 's|/shared/run|/mnt/run|'
} >job.sbatch
cat job.sbatch
# Nodes that share a machine must not try to share its memory.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1
export PMIX_MCA_gds=hash
sbatch --wait --output=job.log job.sbatch || fail "the job failed: $(tail -n 20 ./*.log)"
grep 'ranks 4' job.log || fail "expected four ranks: $(cat job.log)"
paddle_trainer test --model=/mnt/run/model.safetensors --test_data=rows.csv --json >result.json
expect_loss_of_one_process result.json
