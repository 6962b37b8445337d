# LU_to_csc_matrix clears the cached L and U, then runs Python code to make them. A second thread clears the L
# that the first is about to return.
workload: scipy-superlu-factors.py
python: ../../../.envs/field-3.15
threads: {inference: 4}
schedule: delays
switch_interval: 1us
steps: 1
trials: 4
expect: {kind: crash, culprit: SuperLU_getter}
