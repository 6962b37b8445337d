workload: careless.py
oom: {mode: sweep, phase: warm, library: bugs}
