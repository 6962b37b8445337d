# PyTorch conjugates by setting a flag, and the tensor's bytes are saved without regard to it.
workload: safetensors-conjugate.py
python: ../../../.envs/torch-2.16
steps: 1
trials: 1
expect: {kind: mismatch, title: kernel}
