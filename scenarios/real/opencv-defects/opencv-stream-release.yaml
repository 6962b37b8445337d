# VideoCapture.release lets go of the GIL, and ~PythonStreamReader then drops the Python stream.
workload: opencv-stream-release.py
python: ../../../.envs/field-3.15
trials: 2
steps: 3
expect: {kind: gil-violation, module: cv2}
