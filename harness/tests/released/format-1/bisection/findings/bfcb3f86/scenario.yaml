# exception: ValueError: regression
# This scenario fails for as long as the bug is there.
name: regression
workload: workload/regression.py
schedule: plain
steps: 1
python: /srv/project/.venv/bin/python3
env: {PYTHONPATH: '/srv/project/bisection/work/checkout:/srv/project/bisection/work/checkout/lib:/srv/project/lib'}
