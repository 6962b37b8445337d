# SuperLU leaves the factorisation of a singular matrix by a long jump, and nothing frees its work space.
workload: scipy-spilu-singular.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: dLUWorkInit}
