# gil-violation: drops_list frees a Python object without the GIL
# This scenario fails for as long as the bug is there.
name: unlocked
workload: workload/unlocked.py
schedule: plain
steps: 2
python: /srv/project/.venv/bin/python3
