# read_body_threads divides by the number of rows, so a file that mmwrite made ends the process with SIGFPE.
workload: scipy-mmread-no-rows.py
python: ../../../.envs/field-3.15
steps: 1
trials: 1
expect: {kind: crash, culprit: read_body_threads}
