# rvs installs the call's generator, samples and puts the old one back, and lets go of its lock in between.
workload: scipy-sampler-seed.py
python: ../../../.envs/field-3.14t
schedule: races
hold: {function: set_random_state, warm: true, crossed: true}
trials: 4
expect: {kind: [mismatch, crash, exception]}
