# train_wrap does not check what set_problem returns, which is null when the copy of the samples does not fit.
workload: sklearn-liblinear-oom.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 16KiB, phase: warm}
expect: {kind: oom, culprit: set_problem}
