# The spline wrappers do not catch std::bad_alloc for their work space, so it aborts the process.
workload: scipy-spline.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, phase: warm, library: _dierckx}
env: {OPENBLAS_NUM_THREADS: 1}
expect:
  - {kind: oom, culprit: py_coloc}
  - {kind: oom, culprit: py_evaluate_spline}
