# irfft_loop reads the first input value even where there is none.
workload: numpy-irfft-empty.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: {kind: mismatch, title: past the end}
