# pyRaiseCVException sets an error's code and text on the class, so each error shows those of the latest, from
# whichever thread.
workload: opencv-error-fields.py
python: ../../../.envs/field-3.15
threads: {inference: 2}
trials: 4
expect: {kind: mismatch, title: function}
