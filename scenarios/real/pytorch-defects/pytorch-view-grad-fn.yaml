# A stale view's grad_fn is rebuilt under a mutex. An operator asks for the GIL while it has that mutex, and
# the grad_fn attribute asks for the mutex while it has the GIL.
workload: pytorch-view-grad-fn.py
python: ../../../.envs/torch-2.16
provoke: [locks-later]
trials: 2
expect: {kind: deadlock, culprit: "VariableHooks::grad_fn"}
