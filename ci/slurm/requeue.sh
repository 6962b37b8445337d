#!/bin/bash
# Usage: ci/slurm/cluster.sh ci/slurm/requeue.sh GILROY
# Runs a campaign in three tasks, has Slurm kill and requeue one, and compares the merge with a single run.
set -euo pipefail

gilroy=$(realpath "$1")
scenario=$(realpath "$(dirname "$0")/requeue.yaml")
cd "$CLUSTER_STATE"

fail() {
    tail -n 30 campaign/*.log >&2
    echo "FAIL: $1" >&2
    exit 1
}

await() {
    for _ in $(seq 240); do
        if "$@"; then return; fi
        sleep 1
    done
    fail "timed out waiting for: $*"
}

queue_is_empty() { [ -z "$(squeue --noheader)" ]; }
essence() { jq -c '[.complete, (.scenarios[] | .verdict, .trials, .steps, (.findings[] | .id, .hits))]' "$1/summary.json"; }
count() { find "$1" -type f | wc -l; }

"$gilroy" slurm --shards 3 --out campaign --time 10 -- --seed 7 --jobs 1 "$scenario"
await test -e stopped
array=$(squeue --noheader --name gilroy-task --format %F | sed -n 1p)
scontrol requeue "${array}_2"
await queue_is_empty

[ -e campaign/merged/summary.json ] || fail "there is no merged run"
cat campaign/merge.log
"$gilroy" run --seed 7 --out single "$scenario" >/dev/null
[ "$(essence campaign/merged)" = "$(essence single)" ] ||
    fail "the merge has $(essence campaign/merged), and a single run $(essence single)"
[ -d attempt-1 ] || fail "task 2 was not requeued"
[ "$(count attempt-1)" -lt 30 ] || fail "task 2 started again from its first trial"
echo "Task 2 was killed after $(count attempt-0) trials and went on with $(count attempt-1)."
echo "The merge equals a single run: $(essence single)"
