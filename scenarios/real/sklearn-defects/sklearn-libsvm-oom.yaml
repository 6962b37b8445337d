# libsvm's cache of kernel columns does not check its index.
workload: sklearn-libsvm-oom.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 4KiB, phase: warm}
expect: {kind: oom, title: "svm::Cache::Cache"}
