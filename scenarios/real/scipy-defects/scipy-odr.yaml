# odr keeps the model in odr_global and clears it at the end. ODR.run takes a lock for that; the public
# function does not.
workload: scipy-odr.py
python: ../../../.envs/field-3.15
schedule: races
hold: {function: odr}
trials: 5
expect: {kind: [mismatch, crash, exception], culprit: odr}
