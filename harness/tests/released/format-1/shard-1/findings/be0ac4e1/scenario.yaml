# crash: segmentation fault in writes_to_null
# This scenario fails for as long as the bug is there.
name: segfault
workload: workload/segfault.py
schedule: plain
steps: 2
python: /srv/project/.venv/bin/python3
