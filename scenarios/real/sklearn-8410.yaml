# liblinear shuffles with one generator for the whole process, so fits with the same seed differ in threads.
# https://github.com/scikit-learn/scikit-learn/issues/8410
workload: sklearn-8410.py
python: ../../.envs/sklearn-1.6
threads: {inference: 4}
schedule: plain
steps: 50
trials: 3
expect: {kind: mismatch, title: mt_rand}
