# hang: step waits and makes no progress
# This scenario fails for as long as the bug is there.
name: stuck
workload: workload/stuck.py
schedule: plain
steps: 2
timeout: 0.3s
python: /srv/project/.venv/bin/python3
