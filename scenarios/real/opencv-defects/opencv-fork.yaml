# OpenCV's pool does not notice a fork, so a child that lowers the number of threads waits for workers that it
# does not have.
workload: opencv-fork.py
python: ../../../.envs/field-3.15
provoke: [fork-after]
trials: 1
expect: {kind: deadlock, title: in a forked child}
