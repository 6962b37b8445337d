# The deallocator that every class of cv2 gets never releases the instance's reference to its type.
workload: opencv-type-count.py
python: ../../../.envs/field-3.15
audit: steps
expect: {kind: leak, title: tp_dealloc}
