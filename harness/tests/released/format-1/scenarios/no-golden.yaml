workload: picture.py
trials: 2
steps: 2
golden: ../absent
