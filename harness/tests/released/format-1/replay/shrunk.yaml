# output "area" differs from a fresh process's at size=3
# - needs only 1 inference thread
# - needs 2 cases in turn
# - shows within 2 steps
name: stale
workload: /srv/project/run/findings/38e991ff/workload/stale.py
order: [0, 1]
schedule: plain
steps: 2
python: /srv/project/.venv/bin/python3
