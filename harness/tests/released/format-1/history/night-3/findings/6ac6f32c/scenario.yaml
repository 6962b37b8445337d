# exception: ValueError: größe <3> & more
# This scenario fails for as long as the bug is there.
name: flaky
workload: workload/flaky.py
schedule: plain
steps: 1
timeout: 60s
python: /srv/project/.venv/bin/python3
