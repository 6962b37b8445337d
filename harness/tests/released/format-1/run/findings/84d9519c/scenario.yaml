# oom: a failed allocation of 97.7 KiB in trusts_malloc leads to a crash
# This scenario fails for as long as the bug is there.
name: careless
workload: workload/careless.py
schedule: plain
python: /srv/project/.venv/bin/python3
oom: {mode: sweep, phase: warm, library: bugs}
