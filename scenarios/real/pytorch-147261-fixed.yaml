# The mix of pytorch-147261.yaml finds nothing in a version that has the fix.
# https://github.com/pytorch/pytorch/issues/147261
workload: pytorch-147261.py
python: ../../.envs/torch-2.14
steps: 2
trials: 1
env: {CXX: g++, TORCHINDUCTOR_COMPILE_THREADS: 1}
