# scipy.special.stdtrit is not re-entrant, and runs with the GIL released.
# https://github.com/scipy/scipy/issues/18678
workload: scipy-18678.py
python: ../../.envs/numpy-1.23
threads: {inference: 4}
schedule: plain
steps: 50
trials: 3
timeout: 5s # the shared state can also make it loop for good
expect: {kind: [mismatch, hang]}
