# PyTorch takes the GIL back in a C++ destructor, so a daemon thread inside an operator aborts the exit.
# https://github.com/pytorch/pytorch/issues/38228
workload: pytorch-38228.py
python: ../../.envs/torch-1.13
provoke: [shutdown]
trials: 4
expect: {kind: crash, module: libtorch_python, title: std::terminate}
