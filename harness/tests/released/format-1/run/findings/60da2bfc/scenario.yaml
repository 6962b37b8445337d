# crash: segmentation fault in writes_elsewhere
# This scenario fails for as long as the bug is there.
name: race
workload: workload/race.py
threads: {inference: 2}
schedule: plain
steps: 2
python: /srv/project/.venv/bin/python3
