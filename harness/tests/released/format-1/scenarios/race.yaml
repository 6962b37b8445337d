workload: race.py
trials: 8
steps: 2
threads: {inference: 2}
