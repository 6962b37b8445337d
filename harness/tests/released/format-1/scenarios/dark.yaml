workload: picture.py
trials: 2
steps: 2
golden: ../golden
params: {size: 8}
env: {SHADE: 90}
