# Inductor disagrees with eager PyTorch on four operators, by far more than rounding.
workload: pytorch-compile-values.py
python: ../../.envs/torch-2.16
steps: 1
trials: 1
env: {CXX: g++, TORCHINDUCTOR_COMPILE_THREADS: 1}
expect: {kind: mismatch}
