# MahalanobisDistance keeps its scratch vector in the metric, and uses it without the GIL. So threads that
# query one tree, as n_jobs makes them, get wrong distances.
workload: sklearn-mahalanobis.py
python: ../../../.envs/field-3.15
schedule: races
hold: {function: __pyx_f_7sklearn_7metrics_13_dist_metrics_21MahalanobisDistance64_rdist}
trials: 2
expect: {kind: mismatch, title: MahalanobisDistance64.rdist}
