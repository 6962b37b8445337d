# _extend_left divides by the signal's length less 1, so one sample ends the process with SIGFPE.
workload: scipy-upfirdn.py
python: ../../../.envs/field-3.15
steps: 1
trials: 1
expect: {kind: crash, culprit: _extend_left}
