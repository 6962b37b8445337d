# leak: memory grows by about 1008 bytes with every step
# This scenario fails for as long as the bug is there.
name: leaky
workload: workload/leaky.py
schedule: plain
steps: 2048
python: /srv/project/.venv/bin/python3
