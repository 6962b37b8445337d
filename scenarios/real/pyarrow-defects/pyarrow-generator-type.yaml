# Cython's deallocator for generators does not release their type.
workload: pyarrow-generator-type.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, culprit: __Pyx_Coroutine_dealloc}
