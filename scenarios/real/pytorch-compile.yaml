# A compiled graph keeps nothing of an earlier resolution.
workload: pytorch-compile.py
python: ../../.envs/torch-2.16
steps: 6
trials: 1
env: {CXX: g++, TORCHINDUCTOR_COMPILE_THREADS: 1}
