# ModuleOnceRunner imports pandas under std::call_once. A second thread waits for that without detaching from
# the interpreter, so the first can never stop the world.
workload: pyarrow-first-inference.py
python: ../../../.envs/field-3.14t
provoke: [first-calls]
trials: 1
expect: {kind: deadlock, title: without detaching}
