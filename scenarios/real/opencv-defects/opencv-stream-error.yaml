# When a Python stream raises, PythonStreamReader uses the null result.
workload: opencv-stream-error.py
python: ../../../.envs/field-3.15
trials: 1
steps: 2
expect: {kind: crash, module: cv2}
