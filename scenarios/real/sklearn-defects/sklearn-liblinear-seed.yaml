# liblinear shuffles with one generator for the whole process, so fits with the same seed differ in threads.
workload: sklearn-liblinear-seed.py
python: ../../../.envs/field-3.15
schedule: races
hold: {function: set_seed}
trials: 2
expect: {kind: mismatch, title: mt_rand}
