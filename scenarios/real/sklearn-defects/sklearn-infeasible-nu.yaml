# libsvm's fit raises for a parameter that it refuses, without freeing the rows that it has just listed.
workload: sklearn-infeasible-nu.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: fit leaks}
