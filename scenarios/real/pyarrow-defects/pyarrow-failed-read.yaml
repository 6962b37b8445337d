# NativeFile.read holds its result by a bare pointer, and loses it when the read raises.
workload: pyarrow-failed-read.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: NativeFile.read}
