# getPyObjectAttr never releases the attribute, and is called twice for each RotatedRect that is passed in.
workload: opencv-rotated-rect.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: boxPoints}
