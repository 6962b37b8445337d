# mismatch: output "area" differs from a fresh process's at size=3
# This scenario fails for as long as the bug is there.
name: stale
workload: workload/stale.py
order: [0, 1]
schedule: plain
steps: 2
python: /srv/project/.venv/bin/python3
