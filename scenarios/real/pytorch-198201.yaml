# Inductor's nearest interpolation picks other pixels than the eager one.
# https://github.com/pytorch/pytorch/issues/198201
workload: pytorch-198201.py
python: ../../.envs/torch-2.14
steps: 1
trials: 1
env: {CXX: g++, TORCHINDUCTOR_COMPILE_THREADS: 1}
expect: {kind: mismatch}
