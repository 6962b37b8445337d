# After a fork, OpenBLAS restarts its pool while it holds the pool's lock.
# https://github.com/OpenMathLib/OpenBLAS/issues/5520
workload: openblas-5520.py
python: ../../.envs/openblas-0.3.30
provoke: [fork-after]
trials: 1
expect: {kind: deadlock, culprit: blas_thread_init}
