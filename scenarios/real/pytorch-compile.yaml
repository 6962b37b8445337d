# A compiled graph keeps nothing of an earlier resolution.
workload: pytorch-compile.py
python: ../../.envs/torch-2.16
steps: 6
trials: 1
env:
  CXX: g++
  TORCHINDUCTOR_COMPILE_THREADS: 1
  # Every fresh process compiles from an empty cache, where these two save most of the time.
  TORCHINDUCTOR_VEC_ISA_OK: 1
  TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS: 0
