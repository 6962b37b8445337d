# Once the input's length is dynamic, Inductor gets interpolate's output size wrong. Only the second case
# after the first shows it.
# https://github.com/pytorch/pytorch/issues/147261
workload: pytorch-147261.py
python: ../../.envs/torch-2.6
steps: 2
trials: 1
env: {CXX: g++, TORCHINDUCTOR_COMPILE_THREADS: 1}
expect: {kind: mismatch}
