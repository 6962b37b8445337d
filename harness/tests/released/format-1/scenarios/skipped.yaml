workload: idle.py
trials: 2
steps: 2
requires: [a_module_that_is_missing]
