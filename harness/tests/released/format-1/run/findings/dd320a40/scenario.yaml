# deadlock: inverts_gil holds the GIL and waits for a mutex, while wants_gil_under_lock waits for the GIL
# This scenario fails for as long as the bug is there.
name: inversion
workload: workload/inversion.py
schedule: plain
steps: 2
python: /srv/project/.venv/bin/python3
