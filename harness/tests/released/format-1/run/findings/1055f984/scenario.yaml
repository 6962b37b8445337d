# oom: a failed allocation of 64 bytes in trusts_small_malloc leads to a crash
# This scenario fails for as long as the bug is there.
name: careless
workload: workload/careless.py
schedule: plain
python: /srv/project/.venv/bin/python3
oom: {mode: sweep, phase: warm, library: bugs}
