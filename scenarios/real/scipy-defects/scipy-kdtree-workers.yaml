# _run_threads does not pass on a worker's exception, so the query returns counts that it never wrote.
workload: scipy-kdtree-workers.py
python: ../../../.envs/field-3.15
fill: 255
trials: 1
expect: [{kind: mismatch, title: unwritten}, {kind: exception, title: overflow}]
