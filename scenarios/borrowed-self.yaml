# requires_grad_() returns its tensor without taking a reference, so each call costs it one.
workload: parameter.py
path: [../build/runtime]
audit: steps
env: {REFERENCE_DEFECTS: borrowed-self}
expect: {kind: refcount, culprit: tensor_require_grad}
