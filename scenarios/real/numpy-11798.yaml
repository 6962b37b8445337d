# NumPy swaps the SIGINT handler around each FFT, and calls that overlap leave its own installed.
# https://github.com/numpy/numpy/issues/11798
workload: numpy-11798.py
python: ../../.envs/numpy-1.19.1
provoke: [signals]
trials: 4
expect: {kind: lost-signal, module: _pocketfft_internal}
