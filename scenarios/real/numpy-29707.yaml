# ndarray.__array__ costs the array's dtype a reference whenever it copies.
# https://github.com/numpy/numpy/issues/29707
workload: numpy-29707.py
python: ../../.envs/numpy-2.3
audit: steps
expect: {kind: refcount, culprit: array_getarray}
