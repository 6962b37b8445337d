# khash uses the arrays of a table that grows, without checking that it got them.
workload: pandas-hash-table-oom.py
python: ../../../.envs/field-3.15
oom: {allocator: malloc, mode: sweep, min_size: 4KiB, phase: warm}
expect: {kind: oom, module: hashtable}
