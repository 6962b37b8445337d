# j2k_write narrows the -1 of a failed write to 32 bits, so OpenJPEG takes it for progress and never stops.
workload: pillow-jpeg2000-full-disk.py
python: ../../../.envs/field-3.15
timeout: 2s
trials: 1
expect: {kind: hang, title: spins}
