# odepack_lsoda_step drops its references to the two work arrays only when it fails.
workload: scipy-lsoda.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, culprit: odepack_lsoda_step}
