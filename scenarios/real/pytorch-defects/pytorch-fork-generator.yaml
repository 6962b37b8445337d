# The default generator's mutex is not reset at a fork. A child that is forked while another thread draws
# numbers waits for ever to seed it, as each DataLoader worker does first.
workload: pytorch-fork-generator.py
python: ../../../.envs/torch-2.16
provoke: [fork-during]
trials: 2
expect: {kind: deadlock, culprit: THPGenerator_manualSeed}
