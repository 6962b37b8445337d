# Graphs for two shapes agree with the eager result.
workload: oneflow-graph.py
python: ../../.envs/oneflow-0.9
steps: 4
trials: 1
