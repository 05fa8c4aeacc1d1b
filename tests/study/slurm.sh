#!/usr/bin/env bash
# Runs a small study on a real one-node SLURM, and checks what was submitted.
# As root, on Debian: apt-get install slurm-wlm munge iproute2; pip install '.[slurm]'
# The cluster lives in namespaces of its own: it has only a loopback, and ends with this script.
set -euo pipefail
if [ $$ != 1 ]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, getaddrinfo finds no IPv4

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'echo "The cluster and its study are in $work"' EXIT
chmod 755 "$work"
mkdir "$work"/{state,spool,study}
mount --bind "$work" /etc/slurm  # seen only in this namespace
cat >"$work/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
MailProg=/bin/true
MinJobAge=3600
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
CONF
mungekey --create --keyfile "$work/munge.key"
munged --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munge.pid" \
    --log-file "$work/munge.log" --seed-file "$work/munge.seed"
slurmctld
slurmd
timeout 60 srun true

cd "$work/study"
cat >config.yaml <<CONF
instances: ["$root/instances/generated-grid.uai", "$root/instances/generated-protein.uai"]
ibounds: {generated-grid: [4, 16], generated-protein: [2]}
errors: {samples: 1000}
search: {instances: generated-protein, time_limit: 1}
CONF
bucketlens run --slurm --slurm-no-account --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 "$@"

squeue --states all --noheader --Format JobID:6,State:12,MinMemory:8,TimeLimit:10,Comment:90 | tee jobs
test -s results/index.html
test -s results/report.pdf
test "$(grep -vc COMPLETED jobs)" = 0
python - <<'CHECK'
from pathlib import Path

from bucketlens.study.manifest import read_manifest

manifest = read_manifest("results/manifest.json")
assert not manifest.problems, manifest.problems
jobs = [line.split() for line in Path("jobs").read_text().splitlines()]
assert sum("prepare" in job[-1] for job in jobs) == 1, "reading and ordering share one submission"
memories = sorted(int(job[2].removesuffix("M")) for job in jobs if "rule_mbe" in job[-1])
tables = sorted(run.bytes for each in manifest.instances for run in each.orderings[0].runs)
assert len(memories) == len(tables), "MBE and BEE share one submission for each i-bound"
assert abs(memories[-1] - memories[0] - (tables[-1] - tables[0]) / 1e6) < 10, "memory is the plan's"
print("The study ran on SLURM.")
CHECK
