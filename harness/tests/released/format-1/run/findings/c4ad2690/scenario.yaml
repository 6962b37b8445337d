# mismatch: output "image" differs from its golden at size=8
# This scenario fails for as long as the bug is there.
name: dark
workload: workload/picture.py
params:
- {size: 8}
order: [0]
schedule: plain
steps: 1
python: /srv/project/.venv/bin/python3
env: {SHADE: "90"}
golden: golden
