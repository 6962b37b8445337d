# The spline wrappers make their work space outside their try blocks, so std::bad_alloc aborts the process.
workload: scipy-spline.py
python: ../../.envs/field-3.14
oom: {allocator: malloc, mode: sweep, phase: warm, library: _dierckx}
env: {OPENBLAS_NUM_THREADS: 1}
expect:
  - {kind: oom, culprit: py_coloc}
  - {kind: oom, culprit: py_evaluate_spline}
