# superlu_python_module_free frees a block only on the thread that allocated it, so factors that are dropped
# on another are lost.
workload: scipy-superlu-handover.py
python: ../../../.envs/field-3.15
audit: steps
expect: leak
