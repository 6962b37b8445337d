# SciPy on a free-threaded Python gives every thread the right answers.
workload: scipy-shared.py
python: ../../.envs/field-3.14t
threads: {inference: 4, churn: 1}
steps: 10
trials: 6
