# The sqlite3 module waits for a connection's mutex while it holds the GIL, and a callback that owns the mutex
# waits for the GIL.
# https://github.com/new-usemame/Calibre-Web-NextGen/pull/377
workload: cpython-sqlite-function.py
python: ../../.envs/numpy-1.23
threads: {inference: 4}
steps: 500
trials: 10
expect: {kind: deadlock}
