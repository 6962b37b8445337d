workload: segfault.py
trials: 2
steps: 2
expect: {kind: crash, culprit: writes_to_null, module: bugs, title: segmentation}
